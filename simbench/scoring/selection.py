"""Choosing instances by subset, project, date and size of fix, without downloading them."""

import calendar
import datetime
import re
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from typing import TypeAlias

from pydantic import RootModel

from simbench.core.model import InputError, suggestion
from simbench.scoring.candidate import fixed_design
from simbench.suite import Instance, Suite
from simbench.suite.manifest import FixSize, read_toml
from simbench.verilog.text import code_lines

_Test: TypeAlias = Callable[[Instance], bool]
_KEYS = ("subset", "project", "since", "until", "min-lines", "max-lines", "min-files", "max-files")


def subsets(suite: Suite) -> dict[str, tuple[str, ...]]:
    path = suite.root / "designs" / "subsets.toml"
    return read_toml(path, RootModel[dict[str, tuple[str, ...]]]).root if path.is_file() else {}


def measured_fix(instance: Instance) -> FixSize | None:
    """Comments, blank lines and spacing do not count."""
    if not instance.has_reference:
        return None
    before, after = instance.design.editable, fixed_design(instance).editable
    changed = []
    for path in (each for each in before.keys() | after.keys() if before.get(each) != after.get(each)):
        old, new = (list(code_lines(files.get(path, "")).values()) for files in (before, after))
        kept = sum(
            each.size for each in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        )
        changed.append(len(old) + len(new) - 2 * kept)
    return FixSize(lines=sum(changed), files=sum(map(bool, changed)))


def select(suite: Suite, selection: str | None, among: Sequence[str] = ()) -> list[str]:
    """The ids that meet every term, such as `project=ibex,cva6 since=2025`, of `among` or else of all."""
    terms = _terms(selection or "")
    # The size of a fix comes last, as it takes a download where the manifest does not state it.
    tests = [_test(suite, key, terms[key]) for key in _KEYS if key in terms]
    chosen = [name for name in dict.fromkeys(among or suite) if all(test(suite[name]) for test in tests)]
    if terms and not chosen:
        raise InputError(f"select: no instance has {selection}")
    return chosen


def _terms(selection: str) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    key = ""
    for word in re.findall(r"[^\s,]+", re.sub(r"\s*=\s*", "=", selection.lower())):
        if "=" in word or not key:
            key, _, word = word.partition("=")
            if (key := key.replace("_", "-")) not in _KEYS or not word:
                raise InputError(f"select: write KEY=VALUE, not {key!r}; the keys are {', '.join(_KEYS)}")
        terms.setdefault(key, []).append(word)
    return terms


def _test(suite: Suite, key: str, values: list[str]) -> _Test:
    if key == "subset":
        named = {name.lower(): ids for name, ids in subsets(suite).items()}
        members = {suite[each].id for value in _known(key, values, named) for each in named[value]}
        return lambda each: each.id in members
    if key == "project":
        projects = _known(key, values, {each.manifest.project.lower() for each in suite.values()})
        return lambda each: each.manifest.project.lower() in projects
    if len(values) > 1:
        raise InputError(f"select: {key} takes one value, not {', '.join(values)}")
    if key in ("since", "until"):
        first, last = _period(key, values[0])
        first, last = (first, datetime.date.max) if key == "since" else (datetime.date.min, last)
        return lambda each: bool(each.manifest.fixed_on and first <= each.manifest.fixed_on <= last)
    if not re.fullmatch(r"[0-9]{1,9}", values[0]):
        raise InputError(f"select: {key} takes a whole number, not {values[0]!r}")
    bound, unit, sign = int(values[0]), key[4:], 1 if key.startswith("min") else -1

    def is_within(instance: Instance) -> bool:
        size = instance.manifest.fix_size or measured_fix(instance)
        return size is not None and sign * (getattr(size, unit) - bound) >= 0

    return is_within


def _known(key: str, values: list[str], known: Collection[str]) -> list[str]:
    for value in (each for each in values if each not in known):
        others = suggestion(value, list(known)) or f"; it has {', '.join(sorted(known)) or 'none'}"
        raise InputError(f"select: this suite has no {key} {value!r}{others}")
    return values


def _period(key: str, text: str) -> tuple[datetime.date, datetime.date]:
    """The first and the last day of a year, a month or a day."""
    try:
        if found := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text):
            year, month = int(found[1]), int(found[2] or 12)
            last = datetime.date(year, month, int(found[3] or calendar.monthrange(year, month)[1]))
            return datetime.date(year, int(found[2] or 1), int(found[3] or 1)), last
    except ValueError:
        pass
    raise InputError(f"select: {key} takes a date such as 2025, 2025-06 or 2025-06-30, not {text!r}")
