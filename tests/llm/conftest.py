import os

import pytest
import typer
from typer.testing import CliRunner

from chat_server import ChatServer
from simbench.cli.generate import generate
from simbench.cli.prompts import prompts
from support import copy_examples


@pytest.fixture(autouse=True)
def no_ambient_endpoint(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def own_answers(monkeypatch, tmp_path):
    """Keeps answers and locks out of the user's cache, whose simulators are still used."""
    for module in ("client", "output"):
        monkeypatch.setattr(f"simbench.llm.{module}.cache_dir", lambda: tmp_path / "cache")


@pytest.fixture
def server(monkeypatch, own_answers):
    with ChatServer() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def suite(tmp_path, monkeypatch):
    """The example designs, as the current folder."""
    monkeypatch.chdir(copy_examples(tmp_path / "suite"))
    return tmp_path / "suite"


@pytest.fixture
def simbench(suite):
    """Runs a command in this process, which saves importing `openai` each time."""
    app = typer.Typer()
    app.command()(generate)
    app.command()(prompts)
    return lambda words: CliRunner().invoke(app, words, catch_exceptions=False)
