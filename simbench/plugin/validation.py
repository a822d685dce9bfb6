"""`pytest designs/` and `pytest testbenches/<path>`: one item for each check of an instance."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from simbench.authoring.added_tests import added_test_checks
from simbench.authoring.validate import CannotValidateError, Check, Problem, checks, run_check
from simbench.core.model import InputError, SimbenchError, Simulator
from simbench.plugin.common import Failure, Run, SimbenchItem, as_usage_error
from simbench.report.terminal import printable
from simbench.scoring.selection import select
from simbench.suite import Instance, Suite, is_suite

_SEEDS_FOR_A_CHANGED_TESTBENCH = 2


class Validation(Run):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._suites: dict[Path, Suite] = {}
        self._instances: dict[str, Instance] = {}
        self.more_seeds: int = self.settings.seeds or 0
        with as_usage_error():
            config.args = list(dict.fromkeys(path for each in config.args for path in self._resolved(each)))

    def _resolved(self, argument: str) -> list[str]:
        """A path under testbenches/ stands for the instances that use it. Mistakes stop the run here."""
        path = (self.config.invocation_params.dir / argument.partition("::")[0]).resolve()
        area = next((each for each in (path, *path.parents) if self._is_area(each)), None)
        if not path.exists() or not (area or is_suite(path)):
            return [argument]
        root = area.parent if area else path
        suite = self._suites.setdefault(root, Suite(root))
        if area and area.name == "testbenches":
            chosen = [instance for instance in suite.values() if _uses(instance, path)]
            if not chosen:
                raise InputError(f"no instance uses {argument}")
            if self.settings.seeds is None:
                self.more_seeds = _SEEDS_FOR_A_CHANGED_TESTBENCH
        else:
            folders = (root / "designs" / name for name in suite)
            chosen = [
                suite[each.name] for each in folders if each.is_relative_to(path) or path.is_relative_to(each)
            ]
        if self.settings.select and chosen:
            chosen = [
                suite[name] for name in select(suite, self.settings.select, [each.id for each in chosen])
            ]
        for instance in chosen:
            _ = instance.evidence, instance.testbench
            self._instances[instance.id] = instance
        if area and "::" not in argument:
            return [str(instance.folder / "instance.toml") for instance in chosen]
        return [argument]

    @staticmethod
    def _is_area(folder: Path) -> bool:
        return folder.name in ("designs", "testbenches") and is_suite(folder.parent)

    def needs(self, node_ids: list[str]) -> Iterable[tuple[Instance, Simulator | None]]:
        for node_id in node_ids:
            name, _, details = node_id.rpartition("::")[2].partition("[")
            if name in self._instances:
                yield self._instances[name], "icarus" if details.startswith("icarus") else "verilator"

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # A cocotb testbench may be named test_*.py, but it is not for pytest to import.
        return (collection_path.name == "testbenches" and collection_path.parent in self._suites) or None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        instance = self._instances.get(file_path.parent.name)
        if file_path.name != "instance.toml" or instance is None:
            return None
        return InstanceFile.from_parent(parent, path=file_path, run=self, instance=instance)


def _uses(instance: Instance, path: Path) -> bool:
    manifest = instance.manifest
    used = [*(instance.testbench.files if instance.testbench else ()), *manifest.all_support, *manifest.data]
    return any((instance.testbenches / name).is_relative_to(path) for name in used)


class InstanceFile(pytest.File):
    def __init__(self, *, run: Validation, instance: Instance, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.run = run
        self.instance = instance

    def collect(self) -> Iterator[pytest.Item]:
        for check in (*checks(self.instance), *added_test_checks(self.instance)):
            if self.run.settings.sim in (None, check.simulator):
                name = f"{self.instance.id}[{check.simulator}-{check.name}]"
                yield CheckItem.from_parent(
                    self, name=name, run=self.run, instance=self.instance, check=check
                )


class CheckItem(SimbenchItem):
    run: Validation

    def __init__(self, *, instance: Instance, check: Check, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.instance = instance
        self.check = check
        self.problem: Problem | None = None

    def work(self) -> Problem | None:
        return run_check(self.run.evaluator, self.instance, self.check, self.run.more_seeds)

    def setup(self) -> None:
        try:
            self.problem = self.finished_work()
        except (SimbenchError, OSError) as error:
            log = error.log if isinstance(error, CannotValidateError) else ""
            raise self._failure("error", Problem(str(error), log)) from None

    def runtest(self) -> None:
        if self.problem:
            raise self._failure("invalid", self.problem)

    def _failure(self, word: str, problem: Problem) -> Failure:
        text = f"{word}: {printable(problem.detail)}"
        if problem.log:
            log = (
                self.run.out
                / "validation"
                / self.instance.id
                / f"{self.check.simulator}-{self.check.name}.txt"
            )
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(problem.log, errors="replace")
            text += f"\nlog: {log}"
        return Failure(text)
