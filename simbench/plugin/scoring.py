"""`pytest --patches`: one item for each prediction."""

import pickle
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pytest

from simbench.authoring.gate.diffs import instances_touched, review
from simbench.authoring.gate.remarks import Remark, terminal_lines
from simbench.core.model import SimbenchError, Simulator, Verdict
from simbench.core.results import Prediction, Result, unscored
from simbench.plugin.common import Failure, ListedRun, SimbenchItem, as_usage_error
from simbench.plugin.plan import Plan, item_name, make_plan, narrowed, save_edits
from simbench.plugin.recorder import ROW, Recorder
from simbench.report.folder import ARTIFACT_FILES, save_artifacts
from simbench.report.terminal import printable
from simbench.suite import Instance, load_suite

if TYPE_CHECKING:
    from simbench.llm.judge import Judge


class Scoring(ListedRun):
    root = "predictions"

    @as_usage_error()
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self.suite = load_suite(self.settings.suite)
        self.recorder: Recorder | None = None
        self.judge = self._make_judge()
        if self.is_worker:
            self.plan: Plan = pickle.loads(config.workerinput["simbench_plan"])  # type: ignore[attr-defined]
        else:
            patches, here = config.getoption("simbench_patches"), config.invocation_params.dir
            whole = make_plan(patches, here, self.suite, self.settings.baseline)
            self.plan = narrowed(whole, self.suite, self.settings.select)

    def _make_judge(self) -> "Judge | None":
        if not self.settings.judge:
            if self.settings.judge_all:
                raise pytest.UsageError("--simbench-judge-all needs --simbench-judge MODEL")
            return None
        from simbench.llm.judge import Judge  # imports `openai`, which is slow

        judge = Judge(self.settings.judge, simulated_too=self.settings.judge_all)
        self.config.add_cleanup(judge.stop)
        return judge

    def pytest_report_header(self) -> str:
        return super().pytest_report_header() + (f"; {self.judge.summary}" if self.judge else "")

    def by_node_id(self, node_ids: list[str]) -> dict[str, Prediction]:
        wanted = set(node_ids)
        everything = ((f"{self.root}::{item_name(each)}", each) for each in self.plan.predictions)
        return {node_id: each for node_id, each in everything if node_id in wanted}

    def needs(self, node_ids: list[str]) -> Iterable[tuple[Instance, Simulator | None]]:
        for name in {each.instance_id: 0 for each in self.by_node_id(node_ids).values() if each.task != 1}:
            yield self.suite[name], self.evaluator.simulator_for(self.suite[name])

    def selected(self, node_ids: list[str]) -> None:
        with as_usage_error():
            self.recorder = Recorder(self, self.suite, self.plan, self.by_node_id(node_ids))
        self.config.pluginmanager.register(self.recorder)
        super().selected(node_ids)

    def score(self, index: int, prediction: Prediction) -> Result:
        instance = self.suite[prediction.instance_id]
        try:
            if self.plan.of_references:
                prediction = replace(prediction, patch=instance.reference or "")
            result = self.evaluator.score(instance, prediction)
            if self.judge:
                result = self.judge.judged(instance, result)
            result = save_artifacts(self.out, index, result)
            save_edits(self.out, result, prediction.patch)
            return result
        except (SimbenchError, OSError) as error:
            return unscored(prediction, str(error))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # Workers get what was read here, so that they agree even if the file changes or is a pipe.
        node.workerinput["simbench_plan"] = pickle.dumps(self.plan)

    def items(self, parent: pytest.Collector) -> Iterator[pytest.Item]:
        for index, prediction in enumerate(self.plan.predictions):
            yield PredictionItem.from_parent(parent, name=item_name(prediction), run=self, index=index)

    def review(self, prediction: Prediction, result: Result) -> list[Remark]:
        if not self.plan.of_diffs or result.verdict is Verdict.ERROR:
            return []
        suite, here = self.suite, self.config.invocation_params.dir
        beside = {each.instance_id for each in self.plan.predictions if each.patch == prediction.patch}
        try:
            remarks = list(
                review(
                    self.evaluator, here, suite[result.instance_id], result, [suite[each] for each in beside]
                )
            )
            if suite[result.instance_id].origin == "local" and (
                others := {*instances_touched(suite, result.reply)} - beside
            ):
                remarks.append(
                    Remark(
                        "not checked", ", ".join(sorted(others)), "the diff is named after another instance"
                    )
                )
        except (SimbenchError, OSError) as error:
            return [Remark("error", result.instance_id, str(error), blocks=True)]
        return remarks

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
    def pytest_attach_row(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, PredictionItem) and item.row:
            setattr(report, ROW, item.row)  # only JSON primitives travel from a worker
            item.row = None
        return report


class PredictionItem(SimbenchItem):
    run: Scoring

    def __init__(self, *, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.index = index
        self.row: dict[str, Any] | None = None
        self.failure = ""

    def work(self) -> tuple[Result, str, list[Remark]]:
        prediction = self.run.plan.predictions[self.index]
        result = self.run.score(self.index, prediction)
        return Result.from_row(result.to_row()), self._describe(result), self.run.review(prediction, result)

    def setup(self) -> None:
        result, description, remarks = self.finished_work()
        self.user_properties += [(each.kind, str(each)) for each in remarks]
        self.row = result.to_row()
        baseline, instance = self.run.plan.baseline, self.run.suite[result.instance_id]
        if result.verdict is Verdict.ERROR:
            raise Failure(description)
        if baseline is not None:
            if (earlier := baseline.get(self.name, result.verdict)) is not result.verdict:
                self.failure = f"changed from {earlier} to {description}"
        elif (
            result.task != 1
            and instance.manifest.can_be_simulated
            and not self.run.evaluator.simulator_for(instance)
        ):
            pytest.skip(f"{instance.id} does not run on {self.run.settings.sim}")
        elif result.other_bug and not result.resolved:
            pytest.skip(result.detail)
        elif not (result.control_answer == "declined" if result.control else result.resolved):
            self.failure = description
        elif blocking := [each for each in remarks if each.blocks]:
            self.failure = "\n".join([f"the verdict is {result.verdict}, but:", *terminal_lines(blocking)])

    def runtest(self) -> None:
        if self.failure:
            raise Failure(self.failure)

    def _describe(self, result: Result) -> str:
        lines = [f"{result.verdict}: {printable(result.detail)}", f"stage: {result.stage}"]
        if result.simulator:
            lines[-1] += f" ({result.simulator}, seed {result.seed})"
        if result.verdict in (Verdict.UNRESOLVED, Verdict.REGRESSED):
            lines += [f"  {status:8} {name}" for name, status in result.tests.items()]
        if result.verdict is Verdict.APPLY_FAILED:
            lines += [f"  {printable(line)[:200]}" for line in result.log.splitlines()[:20]]
        lines += [f"equivalence: {result.equivalence}"] if result.equivalence else []
        lines += [f"warning: {printable(each)}" for each in result.warnings]
        if result.judge:
            answer = {True: "MATCHED", False: "NOT_MATCHED", None: "unscored"}[result.judge.matched]
            lines.append(f"judge: {answer}: {printable(result.judge.reason)}")
        for field in ("log", "diff", "waveform"):
            if result.artifacts and getattr(result, field):
                lines.append(f"{field}: {self.run.out / result.artifacts / ARTIFACT_FILES[field]}")
        return "\n".join(lines)
