"""An entry is one line of the leaderboard: a model's results with one method on one task."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeAlias

from pydantic import BaseModel

from simbench.core.model import Level, Stage, Verdict
from simbench.core.proofs import Equivalence
from simbench.core.results import Result

# Only the benchmark's instances are real bugs. No rate spans two scopes.
Scope: TypeAlias = Literal["benchmark", "examples", "injected"]


class Selected(BaseModel, frozen=True):
    """An instance that a run selected, predicted or not, as `summary.json` describes it."""

    instance_id: str
    project: str
    top: str
    testbench: str | None
    simulated: bool  # false too if it needs another simulator than the run's
    example: bool
    fixed_on: datetime.date | None
    injected: bool = False
    levels: tuple[str, ...] = ("report",)
    bug_kind: str | None = None
    effort: str | None = None
    needs_report: bool = False
    contract: bool = False
    report_author: str | None = None
    reference_author: str | None = None

    @property
    def can_be_simulated(self) -> bool:
        return bool(self.testbench or self.contract)

    @property
    def scope(self) -> Scope:
        return "injected" if self.injected else "examples" if self.example else "benchmark"


@dataclass(frozen=True, eq=False)
class Entry:
    model: str
    method: str
    task: int
    closed_book: bool
    level: Level
    rows: tuple[Result, ...]
    instances: Mapping[str, Selected]
    judged: bool  # the run had a judge
    judged_simulated: bool  # and it saw the patches that simulation or a proof had settled too
    run: str = ""  # its folder, where that is all that tells it from another entry
    folders: Mapping[tuple[str, bool, int], Path] = field(default_factory=dict)  # by `place_of` a row
    left_out: frozenset[tuple[str, bool, int]] = frozenset()  # the places of predictions that were not scored
    suites: Mapping[str, str] = field(default_factory=dict)  # what its runs were scored on, by hash

    @property
    def key(self) -> tuple[str, str, int, bool, Level]:
        return self.model, self.method, self.task, self.closed_book, self.level

    @property
    def notes(self) -> list[str]:
        """What sets it apart from the usual entry of its model and method."""
        return ["symptom level"] * (self.level == "symptom") + ["not closed-book"] * (not self.closed_book)

    @property
    def method_label(self) -> str:
        return f"{self.method} ({', '.join(self.notes)})" if self.notes else self.method

    @property
    def name(self) -> str:
        return f"{self.model} ({self.run})" if self.run else self.model

    @cached_property
    def attempts(self) -> dict[str, list[Result]]:
        """The rows by instance, without Task 3's controls and the rows that are set aside."""
        return by_instance(row for row in self.rows if not (row.control or self.sets_aside(row)))

    @cached_property
    def rated(self) -> dict[str, Selected]:
        """The instances that count in rates."""
        unrated = {row.instance_id for row in self.rows if not row.control} - self.attempts.keys()
        return {
            name: each
            for name, each in self.instances.items()
            if name not in unrated and not (self.task == 3 and each.needs_report)
        }

    def sets_aside(self, row: Result) -> bool:
        """Whether it would be unfair to count this row of Task 3."""
        needs_report = self.task == 3 and not row.control and self.instances[row.instance_id].needs_report
        return needs_report or bool(row.other_bug and not (row.resolved or is_proved(row)))

    @cached_property
    def judge_saw_all(self) -> bool:
        settled = (was_simulated(row) or is_settled_by_proof(row) for row in self.rows)
        all_are_its = not any(each.simulated for each in self.instances.values()) and not any(settled)
        return self.judged and (self.judged_simulated or self.task == 1 or all_are_its)

    def verdicts(self) -> dict[str, int]:
        counts = Counter(row.verdict for row in self.rows if not row.control)
        return {verdict.value: counts[verdict] for verdict in Verdict if counts[verdict]}

    def lacks(self, instance_ids: Iterable[str], *, control: bool = False) -> bool:
        """Whether a prediction for one of these instances was left out."""
        return not {name for name, kind, _ in self.left_out if kind == control}.isdisjoint(instance_ids)

    def only(self, instance_ids: Collection[str]) -> Self:
        return replace(
            self,
            rows=tuple(row for row in self.rows if row.instance_id in instance_ids),
            instances={name: each for name, each in self.instances.items() if name in instance_ids},
        )

    def scope(self, scope: Scope) -> Self:
        return self.only({name for name, each in self.instances.items() if each.scope == scope})


def place_of(row: Result) -> tuple[str, bool, int]:
    return row.instance_id, row.control, row.sample


def was_simulated(row: Result) -> bool:
    return row.stage is Stage.SIMULATE and row.verdict is not Verdict.ERROR


def is_settled_by_proof(row: Result) -> bool:
    settled = row.equivalence in (Equivalence.PROVED, Equivalence.SAME_AS_BUG)
    return settled and row.verdict is Verdict.NOT_SIMULATED


def is_proved(row: Result) -> bool:
    return is_settled_by_proof(row) and row.equivalence == Equivalence.PROVED


def by_instance(rows: Iterable[Result]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = {}
    for row in rows:
        grouped.setdefault(row.instance_id, []).append(row)
    return grouped


def entries_of(results: Collection[Result], instances: Iterable[Selected]) -> list[Entry]:
    """The entries of one run, in the order of their first rows."""
    groups: defaultdict[tuple[str, str, int, bool, Level], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.model, result.method, result.task, result.closed_book, result.level].append(result)
    selected = {each.instance_id: each for each in instances}
    judged = any(result.judge for result in results)
    judged_simulated = any(
        result.judge and (was_simulated(result) or is_settled_by_proof(result)) for result in results
    )
    entries = [Entry(*key, tuple(rows), selected, judged, judged_simulated) for key, rows in groups.items()]
    return [each.only(_asked(each)) for each in entries]


def _asked(entry: Entry) -> set[str]:
    """An instance that lacks the entry's level does not count as unanswered."""
    having = {name for name, each in entry.instances.items() if entry.level in each.levels}
    return having | {row.instance_id for row in entry.rows}
