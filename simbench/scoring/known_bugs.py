"""Which of a suite's other bugs a design holds. One release often has several, and a model may find any."""

import difflib
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from simbench.core.model import InputError, SimbenchError
from simbench.scoring.candidate import fixed_design
from simbench.suite import Instance
from simbench.verilog.text import code_of


@dataclass(frozen=True)
class _Site:
    """One place that a fix changes, as runs of code lines that no other place in the file has."""

    file: str  # without its folder, as projects move and vendor files
    buggy: tuple[str, ...]  # any one of them
    fixed: tuple[str, ...]


_SITES: WeakKeyDictionary[Instance, tuple[_Site, ...]] = WeakKeyDictionary()


def other_bugs(instance: Instance, files: Mapping[str, str]) -> list[Instance]:
    """The project's other instances whose bug is in `files`. Their designs may have to be downloaded."""
    texts = {posixpath.basename(path): text for path, text in files.items()}
    return [
        other
        for other in instance.neighbours.values()
        if other.id != instance.id
        and other.manifest.project == instance.manifest.project
        and _may_change(other, texts)
        and _holds(texts, other)
    ]


def _may_change(other: Instance, texts: Mapping[str, str]) -> bool:
    """From the manifest alone."""
    if other.manifest.injected or not other.has_reference:
        return False
    written = other.written_fix
    named = [each.file for each in written.edits] if written else getattr(other.manifest.origin, "files", ())
    return not named or any(posixpath.basename(path) in texts for path in named)


def _holds(texts: Mapping[str, str], other: Instance) -> bool:
    """More of the fix's places read as they did before it than as they do after it."""
    balance = 0
    for site in _sites(other):
        if site.file in texts:
            code = _code(texts[site.file])
            balance += (
                -1 if any(each in code for each in site.fixed) else any(each in code for each in site.buggy)
            )
    return balance > 0


def _sites(instance: Instance) -> tuple[_Site, ...]:
    if instance not in _SITES:
        _SITES[instance] = tuple(_find_sites(instance))
    return _SITES[instance]


def _find_sites(instance: Instance) -> Iterator[_Site]:
    # A broken instance reports its own mistake, but a failed download must not pass for "no other bug".
    try:
        buggy, _ = instance.design.editable, instance.reference
    except InputError:
        return
    try:
        fixed = fixed_design(instance).editable
    except SimbenchError:
        return
    for path, text in buggy.items():
        if fixed.get(path, text) == text:
            continue
        old, new = (_code(each).split() for each in (text, fixed[path]))
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
        for kind, start, end, new_start, new_end in matcher.get_opcodes():
            if kind != "equal":
                # Where a fix only deletes, the lines around are there either way.
                after = _signs(new, new_start, new_end) if kind != "delete" else ()
                yield _Site(posixpath.basename(path), _signs(old, start, end), after)


def _signs(lines: Sequence[str], start: int, end: int) -> tuple[str, ...]:
    """The lines, with as many before them, or after them, as make them unique. For a gap, its two sides."""
    whole, signs = _joined(lines), []
    for before, after in ((1, 0), (0, 1)):
        for more in range(start == end, 20):
            run = lines[max(start - before * more, 0) : end + after * more]
            if run and whole.count(_joined(run)) == 1:
                signs.append(_joined(run))
                break
    return tuple(signs)


@lru_cache(maxsize=1024)
def _code(text: str) -> str:
    """The lines of code, without comments or spaces."""
    return _joined([line for each in code_of(text).split("\n") if (line := "".join(each.split()))])


def _joined(lines: Sequence[str]) -> str:
    return "\n" + "\n".join(lines) + "\n"
