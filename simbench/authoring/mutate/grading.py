"""Run an instance's testbench on mutants of its fixed design."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum

from simbench.authoring.mutate.equivalents import load_equivalents
from simbench.authoring.mutate.sampling import Group, grouped, shuffled
from simbench.core.model import Design, InputError, SimbenchError, Stage, Verdict
from simbench.core.proofs import Equivalence
from simbench.core.settings import Settings
from simbench.core.trials import Finding
from simbench.patch import unified_diff
from simbench.scoring.candidate import fixed_design
from simbench.scoring.evaluate import Evaluator
from simbench.scoring.fold import fold
from simbench.scoring.proofs import Prover
from simbench.suite import Instance, Suite
from simbench.verilog.mutations import Mutation, find_mutations

_SHORT_LIMITS = (3.0, 12.0)  # CPU seconds


class Fate(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"
    NOT_BUILT = "not_built"
    ERROR = "error"


def _fate(finding: Finding) -> Fate:
    if finding.verdict is Verdict.RESOLVED:
        return Fate.SURVIVED
    if finding.stage is not Stage.SIMULATE and finding.verdict is not Verdict.ERROR:
        return Fate.NOT_BUILT
    caught = finding.verdict in (Verdict.UNRESOLVED, Verdict.REGRESSED, Verdict.TIMEOUT)
    return Fate.KILLED if caught else Fate.ERROR


@dataclass(frozen=True)
class Mutant:
    id: str
    group: Group
    fate: Fate
    verdict: Verdict
    detail: str
    equivalent: str | None  # the reason, if it is proved or marked
    diff: str


@dataclass(frozen=True)
class Grade:
    instance_id: str
    example: bool
    mutants: tuple[Mutant, ...] = ()
    problems: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.problems and not any(
            each.group is Group.FIX and each.fate is Fate.SURVIVED and not each.equivalent
            for each in self.mutants
        )


def gradable(suite: Suite, instance_ids: Sequence[str]) -> list[Instance]:
    """The named instances, or else all that have a testbench and a reference."""
    named = [suite[each] for each in dict.fromkeys(instance_ids)]
    for instance in named:
        if not instance.manifest.can_be_simulated:
            raise InputError(f"{instance.id} has no testbench to grade")
        if not instance.has_reference:
            raise InputError(f"{instance.id} has no reference fix to mutate")
    found = named or [
        each for each in suite.values() if each.manifest.can_be_simulated and each.has_reference
    ]
    if not found:
        raise InputError(f"no instance in {suite.root} has both a testbench and a reference fix")
    return found


def grade_all(
    instances: Sequence[Instance], counts: Mapping[Group, int], seed: int, jobs: int, settings: Settings
) -> Iterator[Grade]:
    """Each instance's grade, in order. `counts` is the most mutants to simulate in each group."""
    with Evaluator(settings) as evaluator:

        def grade(instance: Instance) -> Grade:
            try:
                return _Grader(instance, evaluator).grade(counts, seed)
            except SimbenchError as error:
                if len(instances) == 1:
                    raise
                return Grade(instance.id, instance.manifest.example, problems=(str(error),))

        if jobs == 1:  # in this thread, where Ctrl-C arrives
            yield from map(grade, instances)
            return
        with ThreadPoolExecutor(jobs) as pool:
            yield from pool.map(grade, instances)


def with_short_limit(evaluator: Evaluator, instance: Instance, fixed: Design) -> Evaluator:
    """Mutants get at least twice the time that the reference needs, as one that hangs uses it all."""
    usual = instance.manifest.cpu_seconds or evaluator.settings.limits.cpu_seconds
    for seconds in (*(each for each in _SHORT_LIMITS if each < usual), usual):
        limited = evaluator.but(cpu_seconds=seconds)
        trials = (limited.trial(instance, fixed, each) for each in instance.manifest.tested_builds)
        reference = fold(
            [*map(limited.findings.of, trials)] if instance.testbench else [limited.examine(instance, fixed)]
        )
        if reference.verdict is Verdict.RESOLVED:
            return evaluator.but(cpu_seconds=2 * seconds)
        if reference.verdict is not Verdict.TIMEOUT:
            break
    # Such a testbench would "kill" every mutant.
    raise SimbenchError(f"the reference fix of {instance.id} is {reference.verdict}: {reference.detail}")


class _Grader:
    def __init__(self, instance: Instance, evaluator: Evaluator) -> None:
        self._instance = instance
        self._builds = instance.manifest.all_builds
        self._equivalents = load_equivalents(instance)
        self._fixed = fixed_design(instance)
        self._evaluator = with_short_limit(evaluator, instance, self._fixed)

    def grade(self, counts: Mapping[Group, int], seed: int) -> Grade:
        instance = self._instance
        in_builds = (
            find_mutations(each.of(self._fixed), instance.manifest.simulators[0]) for each in self._builds
        )
        mutations = list({each.id: each for found in in_builds for each in found}.values())
        mutants: list[Mutant] = []
        for group, found in grouped(mutations, instance.design.files, self._fixed.files).items():
            mutants += self._sample(shuffled(found, seed), group, counts.get(group, 0))
        problems = tuple(self._problems(mutations, mutants))
        return Grade(instance.id, instance.manifest.example, tuple(mutants), problems)

    def _sample(self, mutations: Sequence[Mutation], group: Group, count: int) -> Iterator[Mutant]:
        for mutation in mutations:
            if count == 0:
                return
            mutant = self._run(mutation, group)
            count -= mutant.fate is not Fate.NOT_BUILT
            yield mutant

    def _run(self, mutation: Mutation, group: Group) -> Mutant:
        files = mutation.applied_to(self._fixed.files)
        mutant = dataclasses.replace(self._fixed, files=files)
        finding = self._evaluator.examine(self._instance, mutant)
        is_proved = finding.passed and finding.equivalence is Equivalence.PROVED
        if finding.passed and not finding.equivalence and self._evaluator.settings.prove != "never":
            provers = (Prover(self._evaluator.trials(self._instance, each)) for each in self._builds)
            is_proved = all(
                each.against_reference(mutant).equivalence is Equivalence.PROVED for each in provers
            )
        return Mutant(
            id=mutation.id,
            group=group,
            fate=_fate(finding),
            verdict=finding.verdict,
            detail=finding.detail,
            equivalent="it is proved to agree with the reference"
            if is_proved
            else self._equivalents.get(mutation.id),
            diff=unified_diff(*({mutation.file: each[mutation.file]} for each in (self._fixed.files, files))),
        )

    def _problems(self, mutations: Sequence[Mutation], mutants: Sequence[Mutant]) -> Iterator[str]:
        for gone in sorted(self._equivalents.keys() - {each.id for each in mutations}):
            yield f"equivalent.toml marks {gone}, but there is no such mutant"
        for each in mutants:
            if each.fate is Fate.ERROR:
                yield f"{each.id} has no result ({each.verdict}): {each.detail}"
            elif each.fate is Fate.KILLED and each.equivalent:
                yield f"equivalent.toml marks {each.id}, but it is killed: {each.detail}"
