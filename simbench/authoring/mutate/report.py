"""Grades as text and as JSON."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from simbench.authoring.mutate.grading import Fate, Grade
from simbench.authoring.mutate.sampling import Group
from simbench.report.terminal import printable

_TITLES = {Group.FIX: "on the fix", Group.AROUND: "around the fix"}


@dataclass(frozen=True)
class Tally:
    killed: int
    survived: int  # and not marked as equivalent
    equivalent: int
    not_built: int
    errors: int

    @classmethod
    def of(cls, grades: Sequence[Grade], group: Group) -> Self:
        mutants = [each for grade in grades for each in grade.mutants if each.group is group]
        fates = Counter(each.fate for each in mutants)
        marked = sum(each.fate is Fate.SURVIVED and each.equivalent is not None for each in mutants)
        survived = fates[Fate.SURVIVED] - marked
        return cls(fates[Fate.KILLED], survived, marked, fates[Fate.NOT_BUILT], fates[Fate.ERROR])

    def as_json(self) -> dict[str, Any]:
        distinct = self.killed + self.survived
        every = distinct + self.equivalent
        return dataclasses.asdict(self) | {
            "rate": self.killed / distinct if distinct else None,
            "rate_with_equivalents": self.killed / every if every else None,
        }

    def __str__(self) -> str:
        distinct = self.killed + self.survived
        parts = [f"killed {_share(self.killed, distinct)}" if distinct + self.equivalent else "no mutants"]
        if self.equivalent:
            parts.append(f"{_share(self.killed, distinct + self.equivalent)} counting equivalents")
        if self.not_built:
            parts.append(f"{self.not_built} did not build")
        if self.errors:
            parts.append(f"{self.errors} had no result")
        return "; ".join(parts)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def _rates(grades: Sequence[Grade], groups: Sequence[Group]) -> Iterator[str]:
    for group in groups:
        yield f"  {_TITLES[group] + ':':16}{Tally.of(grades, group)}"


def _kinds(grades: Sequence[Grade]) -> dict[str, list[Grade]]:
    return {
        "instances": [each for each in grades if not each.example],
        "examples": [each for each in grades if each.example],
    }


def instance_text(grade: Grade, groups: Sequence[Group]) -> str:
    lines = [grade.instance_id, *_rates([grade], groups)]
    for each in grade.mutants:
        if each.fate is Fate.SURVIVED and each.equivalent:
            lines.append(f"  equivalent {each.id}: {each.equivalent}")
        elif each.fate is Fate.SURVIVED:
            lines.append(f"  SURVIVED {_TITLES[each.group]}: {each.id}")
            diff = each.diff[each.diff.index("\n--- ") + 1 :].replace("\r\n", "\n")
            lines += [f"    {line}" for line in diff.removesuffix("\n").split("\n")]
    lines += [f"  PROBLEM: {problem}" for problem in grade.problems]
    return "\n".join(printable(line.expandtabs()) for line in lines)


def totals_text(grades: Sequence[Grade], groups: Sequence[Group]) -> str:
    lines = []
    for kind, members in _kinds(grades).items():
        if members:
            lines += [f"Total, {kind} ({len(members)})", *_rates(members, groups)]
    if failed := [each.instance_id for each in grades if not each.passed]:
        lines.append(f"Failed: {', '.join(failed)}")
    return "\n".join(lines)


def as_json(grades: Sequence[Grade], groups: Sequence[Group], seed: int) -> dict[str, Any]:
    def tallies(members: Sequence[Grade]) -> dict[str, Any]:
        return {group.value: Tally.of(members, group).as_json() for group in groups}

    return {
        "seed": seed,
        "instances": [
            dataclasses.asdict(each) | {"passed": each.passed} | tallies([each]) for each in grades
        ],
        "totals": {kind: tallies(members) for kind, members in _kinds(grades).items()},
    }
