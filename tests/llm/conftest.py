import os

import pytest
import typer
from typer.testing import CliRunner

from chat_server import ChatServer
from simbench.cli.generate import generate
from simbench.cli.prompts import prompts


@pytest.fixture(autouse=True)
def no_ambient_endpoint(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch, no_stored_verdicts):
    with ChatServer() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def suite(here):
    return here


@pytest.fixture
def simbench(suite):
    """Runs a command in this process, which saves importing `openai` each time."""
    app = typer.Typer()
    app.command()(generate)
    app.command()(prompts)
    return lambda words: CliRunner().invoke(app, words, catch_exceptions=False)
