"""What scoring and validation share: the evaluator, first-use downloads, and failures without tracebacks."""

import contextlib
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from xdist.scheduler import WorkStealingScheduling

from simbench.core.model import SimbenchError, Simulator
from simbench.plugin.options import read_settings
from simbench.scoring.evaluate import Evaluator
from simbench.suite import Instance
from simbench.suite.downloads import download


class Failure(Exception):
    """Its text is the whole report."""


@contextlib.contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except SimbenchError as error:
        raise pytest.UsageError(str(error)) from None


class SimbenchItem(pytest.Item):
    """Works in `setup`, so that a fault there is a pytest error, and passes or fails in `runtest`."""

    def __init__(self, *, run: "Run", **arguments: Any) -> None:
        # Given as text, the id is parsed as --lf parses the one that it stored.
        super().__init__(nodeid=f"{arguments['parent'].nodeid}::{arguments['name']}", **arguments)
        self.run = run
        self.ahead: Future[Any] | None = None

    def work(self) -> Any:
        """The slow part, which may run in another thread."""
        raise NotImplementedError

    def finished_work(self) -> Any:
        ahead, self.ahead = self.ahead, None
        return ahead.result() if ahead else self.work()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Failure) else super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Run:
    """A plugin object; one lives in each pytest process."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.is_worker = hasattr(config, "workerinput")
        with as_usage_error():
            self.settings = read_settings(config)
        self.out = self.settings.out or config.invocation_params.dir / "simbench-out"
        self._prepared = False

    @cached_property
    def evaluator(self) -> Evaluator:
        evaluator = Evaluator(self.settings)
        self.config.add_cleanup(evaluator.executor.close)
        return evaluator

    def needs(self, node_ids: list[str]) -> Iterable[tuple[Instance, Simulator | None]]:
        """What the selected items will use."""
        raise NotImplementedError

    def selected(self, node_ids: list[str]) -> None:
        """Called once, in the main process, before any item runs: downloads can show progress here."""
        needs, terminal = list(self.needs(node_ids)), self.config.pluginmanager.get_plugin("terminalreporter")
        absent = [each for each in dict(needs) if not each.is_downloaded]
        # Each item that one of these fails for reports it as its own error.
        with contextlib.suppress(SimbenchError, OSError):
            if terminal and absent:
                terminal.write_line(f"simbench: downloading the sources of {len(absent)} instances")
            for done, instance in enumerate(download(absent), 1):
                if terminal:
                    terminal.write_line(f"simbench: {done}/{len(absent)} {instance.id}")
        for simulator in filter(None, dict.fromkeys(each for _, each in needs)):
            with contextlib.suppress(SimbenchError, OSError):
                self.evaluator.executor.prepare(simulator)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if not self.is_worker:
            with as_usage_error():
                _ = self.evaluator

    def pytest_report_header(self) -> str:
        return f"simbench: {self.evaluator.executor.summary}"

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        # Items differ a hundredfold in length, so xdist's large fixed batches leave workers idle.
        return WorkStealingScheduling(config, log) if config.getoption("dist") == "load" else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if not self._prepared:
            self._prepared = True
            self.selected(ids)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self.is_worker or not session.items or self.config.getoption("collectonly"):
            return (yield)
        self.selected([item.nodeid for item in session.items])
        if self.evaluator.executor.width == 1:
            return (yield)
        # pytest takes items one by one, so they are started ahead to keep a cluster busy.
        pool = ThreadPoolExecutor(self.evaluator.executor.width)
        for item in session.items:
            if isinstance(item, SimbenchItem):
                item.ahead = pool.submit(item.work)
        try:
            return (yield)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "setup" and call.excinfo and isinstance(call.excinfo.value, Failure):
            report.longrepr = str(call.excinfo.value)
        return report


class ListedRun(Run):
    """A run whose items come from no file."""

    root: str  # the first part of their ids

    def items(self, parent: pytest.Collector) -> Iterator[pytest.Item]:
        raise NotImplementedError

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool | None:
        if self.config.pluginmanager.has_plugin("dsession"):
            return None
        here, hook = self.config.invocation_params.dir, self.config.hook
        root = _Root.from_parent(session, name=self.root, nodeid=self.root, path=here, run=self)
        session.items = list(session.genitems(root))
        hook.pytest_collection_modifyitems(session=session, config=self.config, items=session.items)
        session.testscollected = len(session.items)
        hook.pytest_collection_finish(session=session)
        return True


class _Root(pytest.Collector):
    def __init__(self, *, run: ListedRun, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.run = run

    def collect(self) -> Iterator[pytest.Item]:
        return self.run.items(self)
