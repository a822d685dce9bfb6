"""`pytest --simbench-base REV`: items for each instance's builds and edits, and one for all other files."""

import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any

import pytest

from simbench.authoring.gate.compare import Comparison
from simbench.authoring.gate.outside import outside_revision
from simbench.authoring.gate.remarks import Remark, headline, markdown, terminal_lines
from simbench.authoring.gate.versions import Checkout
from simbench.core.files import write_atomically
from simbench.core.model import InputError, SimbenchError, Simulator
from simbench.plugin.common import Failure, ListedRun, SimbenchItem, as_usage_error
from simbench.suite import Instance, load_suite
from simbench.suite.manifest import Build

_REMARKS = "simbench_remarks"


class Gate(ListedRun):
    root = "gate"

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._remarks: dict[str, list[Remark]] = {}
        self._expected: list[str] = []
        with as_usage_error():
            self._checkout = checkout = Checkout(
                config.invocation_params.dir, config.getoption("simbench_base")
            )
            suite = load_suite(self.settings.suite)
            is_ours = self.settings.suite or suite.root == config.invocation_params.dir
            folders = (suite.root / "designs" / name for name in suite if is_ours)
            found = (Comparison(each, suite.root / "testbenches", checkout) for each in folders)
            self._comparisons = {
                each.listed.id: each
                for each in found
                if each.listed.is_in_repository and each.listed.manifest.testbench
            }
            if not self._comparisons:
                raise InputError(
                    f"no instance here has tests for the RTL in {checkout.root}; `simbench new` makes one"
                )

    def items(self, parent: pytest.Collector) -> Iterator[pytest.Item]:
        jobs: dict[str, Callable[[], Iterable[Remark]]] = {}
        for name, comparison in self._comparisons.items():
            for build in comparison.listed.manifest.tested_builds:
                jobs[f"{name}[tests{':' * bool(build.name)}{build.name}]"] = partial(
                    self._tests, comparison, build
                )
            jobs[f"{name}[edits]"] = comparison.edits
            jobs[f"{name}[outputs]"] = partial(comparison.outputs, self.evaluator)
        jobs["other-files"] = self._other_files
        return (GateItem.from_parent(parent, name=name, run=self, job=job) for name, job in jobs.items())

    def _tests(self, comparison: Comparison, build: Build) -> Iterable[Remark]:
        if not self.evaluator.simulator_for(comparison.listed):
            return [Remark("not checked", comparison.listed.id, f"it does not run on {self.settings.sim}")]
        return comparison.tests(self.evaluator, build)

    def _other_files(self) -> Iterator[Remark]:
        held: set[str] = set()
        for comparison in self._comparisons.values():
            with contextlib.suppress(SimbenchError):  # its own items report this
                held |= comparison.files()
        return outside_revision(self.evaluator, self._checkout, held)

    def needs(self, node_ids: list[str]) -> Iterable[tuple[Instance, Simulator | None]]:
        self._expected = node_ids
        names = {each.partition("::")[2].partition("[")[0] for each in node_ids}
        instances = (each.listed for name, each in self._comparisons.items() if name in names)
        return [(each, self.evaluator.simulator_for(each)) for each in instances]

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
    def pytest_attach_remarks(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, GateItem) and item.remarks is not None:
            setattr(
                report, _REMARKS, list(map(list, item.remarks))
            )  # only JSON primitives travel from a worker
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, _REMARKS):
            self._remarks[report.nodeid] = [Remark(*each) for each in getattr(report, _REMARKS)]

    def _all_remarks(self) -> list[Remark]:
        found = (
            self._remarks.get(each, [Remark("error", each, "it did not finish", True)])
            for each in self._expected
        )
        return [remark for remarks in found for remark in remarks]

    def pytest_sessionfinish(self) -> None:
        if self._expected:
            write_atomically(self.out / "gate.md", [markdown(self._all_remarks(), self._checkout.base)])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._expected:
            terminalreporter.section("simbench")
            remarks = self._all_remarks()
            for line in (*terminal_lines(remarks), headline(remarks), f"summary: {self.out / 'gate.md'}"):
                terminalreporter.write_line(line)


class GateItem(SimbenchItem):
    def __init__(self, *, job: Callable[[], Iterable[Remark]], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.job = job
        self.remarks: list[Remark] | None = None

    def work(self) -> list[Remark]:
        try:
            return list(self.job())
        except (SimbenchError, OSError) as error:
            return [Remark("error", self.name.partition("[")[0], str(error), blocks=True)]

    def setup(self) -> None:
        self.remarks = remarks = self.finished_work()
        self.user_properties += [(each.kind, str(each)) for each in remarks if each.kind != "passed"]
        if any(each.kind == "error" for each in remarks):
            raise Failure("\n".join(terminal_lines(remarks)))

    def runtest(self) -> None:
        if blocking := [each for each in self.remarks or () if each.blocks]:
            raise Failure("\n".join(terminal_lines(blocking)))
