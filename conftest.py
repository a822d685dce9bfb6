"""A checkout needs no configuration: the installed simbench is a pytest plugin."""

import importlib.metadata

import pytest


def pytest_configure():
    if not importlib.metadata.entry_points(group="pytest11", name="simbench"):
        raise pytest.UsageError("simbench is not installed; run: pip install -e '.[dev]'")
