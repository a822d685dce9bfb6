import pytest

from histories import History, counter
from simbench.authoring.mine import pipeline
from simbench.suite import Suite


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMBENCH_CACHE", str(tmp_path / "cache"))
    history = History(tmp_path / "chip")
    history.commit("Start", {"rtl/counter.sv": counter("2"), "rtl/timer.sv": counter("2", "timer")})
    return history


@pytest.fixture
def mine(history, tmp_path):
    """Mines `history`; gives its funnel, and the suite's instances in the order in which they were added."""

    def run(**options):
        suite = tmp_path / "suite"
        funnels = pipeline.mine([str(history.folder)], suite, pipeline.Options(**options), print)
        ledger = suite / "mined.txt"
        names = ledger.read_text("utf-8-sig").split("\n") if ledger.exists() else []
        instances = Suite(suite)
        return funnels["chip"], [instances[name] for name in names if name in list(instances)]

    return run
