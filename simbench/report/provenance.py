"""What a figure was made with: the suite, the toolchain, the judge and the generation settings."""

import hashlib
import importlib.metadata
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from simbench.core.cache import bundled_dir
from simbench.core.model import CANARY, HDL_SUFFIXES
from simbench.report.entries import Entry
from simbench.report.table import Row, Table
from simbench.suite import Suite

NOT_RECORDED = "not recorded"

_HASHED = (*HDL_SUFFIXES, ".toml", ".md", ".diff", ".py", ".hex", ".mem")


def suite_facts(suite: Suite) -> dict[str, str | None]:
    """For `summary.json`. A manifest pins the RTL that it fetches, so that is not read."""
    files = {
        Path(folder, name)
        for part in ("designs", "testbenches")
        for folder, _, names in os.walk(suite.root / part)
        for name in names
        if name.lower().endswith(_HASHED)
    }
    for each in suite.values():  # these may lie behind a link
        own = (
            "instance.toml",
            "issue.md",
            "fix.diff",
            "fix.toml",
            *each.manifest.sources,
            *each.manifest.data,
        )
        files |= {each.folder / path for path in own}
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, files)):
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        digest.update(os.fsencode(path.relative_to(suite.root)) + b"\0" + hashlib.sha256(content).digest())
    bundled = suite.root.resolve() == bundled_dir()
    return {
        "name": "simbench" if bundled else suite.root.name,
        "version": importlib.metadata.version("simbench") if bundled else None,
        "sha256": digest.hexdigest(),
    }


def provenance_lines(entries: Sequence[Entry]) -> list[str]:
    toolchains = {each for found in _toolchains(entries).values() for each in found}
    return [
        f"Suite: {_listed(each for entry in entries for each in entry.suites.values())}.",
        f"Toolchain: {_listed(toolchains) or 'nothing was simulated'}.",
        f"Keep this out of training data: {CANARY}",
    ]


def settings_table(entries: Sequence[Entry]) -> Table:
    rows = [Row(entry, [_listed(_settings(entry)), _listed(_judges(entry))]) for entry in entries]
    note = "What each entry was asked with. A setting that is not named was left to the endpoint."
    return Table("settings", "Generation settings", note, ["settings", "judge"], rows)


def mismatches(entries: Sequence[Entry]) -> Iterator[str]:
    """A warning for each way in which figures that stand together were not made alike."""
    for entry in entries:
        who = f"{entry.name} ({entry.method_label}, Task {entry.task}) joins results that"
        yield from _differences(who, [entry])
        for what, found in (("generation settings", _settings(entry)), ("judge", _judges(entry))):
            if len(found) > 1:
                yield f"Warning: {who} differ in their {what}: {_listed(found)}."
    if entries[1:]:
        yield from _differences("the runs in this report", entries)


def _differences(who: str, entries: Sequence[Entry]) -> Iterator[str]:
    suites = {digest: name for entry in entries for digest, name in entry.suites.items()}
    if len(suites) > 1:
        yield f"Warning: {who} differ in their suite: {_listed(suites.values())}."
    for found in _toolchains(entries).values():
        if len(found) > 1:
            yield f"Warning: {who} differ in their toolchain: {_listed(found)}."


def _toolchains(entries: Iterable[Entry]) -> dict[str | None, set[str]]:
    """By simulator."""
    found: dict[str | None, set[str]] = {}
    for row in (row for entry in entries for row in entry.rows):
        if row.toolchain:
            found.setdefault(row.simulator, set()).add(row.toolchain)
    return found


def _settings(entry: Entry) -> set[str]:
    return {row.asked_with or NOT_RECORDED for row in entry.rows}


def _judges(entry: Entry) -> set[str]:
    return {row.judge.model for row in entry.rows if row.judge}


def _listed(texts: Iterable[str]) -> str:
    return "; ".join(sorted(set(texts)))
