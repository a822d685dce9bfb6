"""Choosing instances by subset, project, date and size of fix."""

import json

import pytest

from acceptance import FIFO, FIX
from simbench import SimbenchError, load_suite
from simbench.scoring.selection import measured_fix, select
from support import prediction, replace_in, run_pytest, run_simbench, score

UART = "example-uart-rx"


@pytest.fixture
def suite(examples):
    for name, project, date in ((FIFO, "Queues", "2024-02-29"), (UART, "serial", "2025-07-01")):
        manifest = examples / "designs" / name / "instance.toml"
        kept = [
            line for line in manifest.read_text().split("\n") if not line.startswith(("project", "fixed_on"))
        ]
        manifest.write_text("\n".join(kept))
        replace_in(manifest, "example = true", f'project = "{project}"\nfixed_on = {date}')
    replace_in(manifest, "fixed_on", "fix_size = { lines = 40, files = 2 }\nfixed_on")
    (examples / "designs/subsets.toml").write_text(f'\ufeffOld = ["{FIFO}"]\r\n')
    return examples


@pytest.mark.parametrize(
    ("terms", "wanted"),
    [
        ("", [FIFO, UART]),
        ("subset=old", [FIFO]),
        ("project=queues,SERIAL", [FIFO, UART]),
        ("project = queues, serial since = 2025", [UART]),
        ("project=queues,project=serial,until=2024-02", [FIFO]),
        ("since=2024-02-29 until=2025-07-01", [FIFO, UART]),
        ("since=2024-3", [UART]),
        ("until=2025", [FIFO, UART]),
        ("min-lines=40", [UART]),
        ("MAX_LINES=2", [FIFO]),
        ("min-files=2", [UART]),
    ],
)
def test_terms(suite, terms, wanted):
    assert select(load_suite(suite), terms) == wanted


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ("queues", "write KEY=VALUE"),
        ("since=", "write KEY=VALUE"),
        ("project=queue", "no project 'queue'.*queues"),
        ("subset=everything", "no subset 'everything'; it has old"),
        ("since=01/02/2024", "takes a date"),
        ("since=2025-13", "takes a date"),
        ("since=2024,2025", "takes one value"),
        ("min-lines=-1", "takes a whole number"),
        ("since=2030", "no instance has since=2030"),
    ],
)
def test_a_mistake_is_named(suite, terms, cause):
    with pytest.raises(SimbenchError, match=cause):
        select(load_suite(suite), terms)


def test_a_stated_size_is_validated(suite):
    assert measured_fix(load_suite(suite)[FIFO]).model_dump() == {"lines": 2, "files": 1}
    done = run_pytest(suite, "designs", "-k", "fix-size", "--simbench-sandbox", "local")
    assert done.returncode == 1 and "fix_size is not that of the reference" in done.stdout


@pytest.mark.slow
def test_a_selection_is_the_rates_denominator(suite):
    def rate():
        return json.loads((suite / "simbench-out/summary.json").read_text())["models"][0]["strict_rate"]

    done, _ = score(suite, [prediction(FIX)])
    assert rate() == 0.5 and "add --simbench-select subset=Old" in done.stdout
    assert "100.0%" in run_simbench(suite, "report", "--select", "subset=old").stdout
    done, rows = score(suite, [prediction(FIX), prediction("", UART)], "--simbench-select", "subset=old")
    assert (done.returncode, rate(), [row["instance_id"] for row in rows]) == (0, 1, [FIFO])
    done, _ = score(suite, [prediction(FIX)], "--simbench-select", "since=2025")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "no prediction is for" in done.stderr


def test_commands_take_the_option_or_the_projects_setting(suite):
    def asked(*arguments):
        lines = run_simbench(suite, "prompts", *arguments).stdout.splitlines()
        return [json.loads(line)["instance_id"] for line in lines]

    assert asked("--select", "project=queues,serial", "--select", "since=2025") == [UART]
    (suite / "pyproject.toml").write_text('[tool.simbench]\nselect = "subset=old"\n')
    assert (asked(), asked(UART)) == ([FIFO], [UART])
    assert [each["instance_id"] for each in json.loads(run_simbench(suite, "list", "--json").stdout)] == [
        FIFO
    ]
    collected = run_pytest(suite, "designs", "--collect-only", "-q", "--simbench-sandbox", "local").stdout
    assert FIFO in collected and UART not in collected
