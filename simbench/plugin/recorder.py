"""In the main pytest process: one row for each selected prediction, whatever happens to its worker."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pytest

from simbench.authoring.gate.remarks import Remark, terminal_lines
from simbench.core.results import Prediction, Result, unscored
from simbench.plugin.common import Run
from simbench.plugin.plan import Plan, item_name
from simbench.report.folder import ResultsWriter
from simbench.report.provenance import suite_facts
from simbench.report.summary import summarise
from simbench.report.terminal import summary_lines
from simbench.scoring.selection import subsets
from simbench.suite import Suite

ROW = "simbench_row"


class Recorder:
    def __init__(self, run: Run, suite: Suite, plan: Plan, selected: dict[str, Prediction]) -> None:
        self._run, self._suite, self._plan = run, suite, plan
        self._selected = selected
        self._suite_facts = suite_facts(suite)
        self._subsets = subsets(suite)
        self._writer = ResultsWriter(run.out)
        self._results: dict[str, Result] = {}
        self._lines: list[str] = []
        self._remarks: list[Remark] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._forget_quiet_reports()
        if report.nodeid in self._results or report.nodeid not in self._selected:
            return
        if row := vars(report).pop(ROW, None):
            result = Result.from_row(row)
        elif report.failed:  # a dead worker's report, or an exception inside simbench
            cause = report.longreprtext.strip().rpartition("\n")[2]
            result = unscored(self._selected[report.nodeid], f"not scored: {cause}")
        else:
            return
        self._results[report.nodeid] = result
        self._remarks += [Remark(kind, str(text)) for kind, text in report.user_properties]
        with contextlib.suppress(OSError):  # a full disk is reported once, when the whole file is written
            self._writer.add(result)

    def _forget_quiet_reports(self) -> None:
        """pytest searches every passed set-up and teardown for each failure, which takes quadratic time."""
        config = self._run.config
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        if terminal and config.getoption("durations") is None:
            terminal.stats.pop("", None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        results = [
            self._results.get(node_id) or unscored(prediction, "not scored: the run was stopped first")
            for node_id, prediction in self._selected.items()
        ]
        instances = self._selected_instances()
        summary = summarise(results, instances, self._left_out({each["instance_id"] for each in instances}))
        summary["suite"] = self._suite_facts
        self._lines = [
            *summary_lines(summary),
            *self._hints(instances),
            *self._changes(),
            *terminal_lines(self._remarks),
        ]
        try:
            self._writer.finish(results, summary)
        except OSError as error:
            self._lines.append(f"error: cannot write the results to {self._run.out}: {error}")
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
            return
        earlier = f" (the run before is now in {self._writer.earlier})" if self._writer.earlier else ""
        self._lines.append(f"results: {self._run.out}{earlier}")

    def _left_out(self, instance_ids: set[str]) -> list[Prediction]:
        """Whatever dropped them. Only -k can narrow the selection to some of an instance's samples."""
        keyword = self._run.config.getoption("keyword").strip()
        scored = {item_name(self._selected[node_id]) for node_id in self._results}
        selected = {item_name(each) for each in self._selected.values()}
        answered = {_without_sample(each) for each in self._selected.values()}
        return [
            each
            for each in (*self._plan.predictions, *self._plan.left_out)
            if each.instance_id in instance_ids and (name := item_name(each)) not in scored
            if not keyword
            or name in selected
            or _without_sample(each) not in answered
            or _matches(keyword, name.lower())
        ]

    def _selected_instances(self) -> list[dict[str, Any]]:
        """An instance that no model answered still counts, unless -k would have left its item out."""
        suite, keyword = self._suite, self._run.config.getoption("keyword").strip()
        names = set(suite)
        if keyword:
            askers = {replace(each, instance_id="", patch="") for each in self._selected.values()}
            items = {
                item_name(replace(each, instance_id=name)).lower(): name for each in askers for name in suite
            }
            items |= {item_name(each).lower(): each.instance_id for each in self._plan.predictions}
            names = {each.instance_id for each in self._selected.values()}
            names |= {name for item, name in items.items() if _matches(keyword, item)}
        return [
            instance.describe() | {"simulated": self._run.evaluator.simulator_for(instance) is not None}
            for name, instance in suite.items()
            if name in names and (self._plan.instance_ids is None or name in self._plan.instance_ids)
        ]

    def _hints(self, instances: list[dict[str, Any]]) -> Iterator[str]:
        """Predictions that were made before the suite grew would otherwise seem to have got worse."""
        real = {each["instance_id"] for each in instances if not each["example"]}
        answered = real & {each.instance_id for each in self._plan.predictions}
        for name, members in self._subsets.items():
            if answered and answered <= set(members) < real:
                yield f"all predictions are in one subset; for its rate, add --simbench-select subset={name}"

    def _changes(self) -> list[str]:
        baseline = self._plan.baseline
        if baseline is None:
            return []
        now = {item_name(result): result.verdict for result in self._results.values()}
        changed = [
            f"  {name}: {baseline[name]} -> {verdict}"
            for name, verdict in sorted(now.items())
            if baseline.get(name, verdict) is not verdict
        ]
        compared = now.keys() & baseline.keys()
        counts = f"{len(now) - len(compared)} are new, {len(baseline) - len(compared)} were not scored again"
        return [f"baseline: {len(changed)} of {len(compared)} verdicts changed; {counts}", *changed, ""]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("simbench")
        for line in self._lines:
            terminalreporter.write_line(line)


def _without_sample(prediction: Prediction) -> str:
    return item_name(prediction).rpartition(":")[0]


def _matches(keyword: str, item: str) -> bool:
    """pytest has checked the expression, but has no public way to try it on an item that does not exist."""
    words = re.findall(r"[()]|[^\s()]+", keyword)
    logic = (each if each in ("and", "or", "not", "(", ")") else str(each.lower() in item) for each in words)
    return bool(eval(" ".join(logic)))  # only those five words, True and False
