"""`simbench checkout`, `collect`, `generate --agent` and `export harbor`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen
from simbench.cli.prompts import InstancesArgument, LevelOption, say
from simbench.core.model import InputError, Level, SimbenchError

NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or an empty folder.")]


def checkout(
    instance_id: str, folder: NewFolder, suite: SuiteOption = None, level: LevelOption = "report"
) -> None:
    """Write a git work tree for an agent: the RTL, TASK.md and ./simulate."""
    from simbench.agents.checkout import check_out
    from simbench.core.settings import load_settings
    from simbench.suite import load_suite

    check_out(folder.expanduser(), load_suite(suite)[instance_id], level, load_settings().toolchain)
    typer.echo(f"{folder}: the task is in TASK.md; afterwards, run `simbench collect`")


def collect(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Work trees.")],
    name: Annotated[str, typer.Option(help="The agent's name in results.")],
    out: Annotated[Path, typer.Option(help="The predictions file to add to.")] = Path("predictions.jsonl"),
    suite: SuiteOption = None,
) -> None:
    """Turn work trees into predictions."""
    from simbench.agents.collect import collect
    from simbench.suite import load_suite

    rows = collect([each.expanduser() for each in folders], load_suite(suite), name, out.expanduser())
    typer.echo(f"{out}: {len(rows)} written ({sum(not row['model_patch'] for row in rows)} with no change)")


def run_agent(
    command: str,
    name: str,
    instance_ids: list[str],
    suite: Path | None,
    out: Path,
    level: Level,
    samples: int,
    jobs: int,
    timeout: float,
) -> None:
    from simbench.agents.collect import METHOD
    from simbench.agents.hiding import can_hide
    from simbench.agents.running import Agent
    from simbench.cli.progress import tracked
    from simbench.core.settings import load_settings
    from simbench.llm.output import Output, RowName
    from simbench.run.executor import MachineExecutor
    from simbench.suite import load_suite
    from simbench.suite.shown import at_level

    if not name.strip():
        raise InputError("--agent needs --name, the agent's name in results")
    instances, settings = at_level(load_suite(suite), instance_ids, level), load_settings()
    planned = {
        RowName(each.id, name, METHOD, 2, False, number, level): each
        for number in range(samples)
        for each in instances
    }
    if not can_hide():
        say("warning: without bubblewrap the agent can read the tests and the fixes; its rows will say so")
    with Output(out.expanduser()) as output:
        agent = Agent(command, timeout, level, settings, output)
        todo = agent.still_to_run(planned)
        # Or the first agents would spend their time on installing it.
        for simulator in {each.manifest.simulators[0] for each in todo.values()}:
            MachineExecutor("local", settings.toolchain, settings.limits).prepare(simulator)
        with contextlib.closing(agent.run(todo, jobs)) as running:
            outcomes = list(tracked(running, len(todo), "agent runs"))
    rows = [each for each in outcomes if isinstance(each, dict)]
    late, kept = sum(row["timed_out"] for row in rows), len(planned) - len(todo)
    typer.echo(f"{out}: {len(rows)} written ({late} out of time), {kept} already there")
    typer.echo(f"transcripts: {agent.transcripts}")
    if faults := [each for each in outcomes if isinstance(each, SimbenchError)]:
        listed = f"{len(faults)} gave no row, and are listed in {output.failures_path}; run again to retry"
        raise SimbenchError(f"{listed}. The first is {faults[0]}")


def harbor(
    folder: NewFolder,
    instance_ids: InstancesArgument = None,
    suite: SuiteOption = None,
    level: LevelOption = "report",
    select: SelectOption = None,
) -> None:
    """Write a Harbor task for each instance. They build on the image of `simbench image build`."""
    from simbench.agents.checkout import require_empty
    from simbench.agents.harbor import write_task
    from simbench.cli.progress import tracked
    from simbench.suite import load_suite
    from simbench.suite.shown import at_level

    require_empty(folder := folder.expanduser())
    asked = at_level(loaded := load_suite(suite), chosen(loaded, instance_ids, select, level), level)
    instances = [each for each in asked if each.manifest.can_be_simulated and not each.manifest.healthy]
    if not instances or (instance_ids and instances != asked):
        raise InputError(
            f"{min({*asked} - {*instances}, key=repr).id} has no tests or no bug, so it could earn no reward"
        )
    for instance in tracked(instances, len(instances), "tasks"):
        write_task(folder / instance.id, instance, level)
    typer.echo(
        f"{folder}: {len(instances)} tasks; {len(asked) - len(instances)} left out for want of tests or a bug"
    )
