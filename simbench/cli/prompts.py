"""`simbench prompts`, and the options by which it and `simbench generate` choose their questions."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen

InstancesArgument = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default="all")]
TasksOption = Annotated[
    list[int] | None,
    typer.Option(
        "--task",
        min=1,
        max=3,
        show_default="2",
        help="1: design to bug report. 2: design and report to patch. 3: design to patch. Repeatable.",
    ),
]
ControlOption = Annotated[bool, typer.Option("--control", help="In Task 3, also show each fixed design.")]
FilesOption = Annotated[
    Literal["changed", "all"],
    typer.Option(case_sensitive=False, help="Show the files that the reference fix changes, or all."),
]
LevelOption = Annotated[
    Literal["report", "symptom"],
    typer.Option(case_sensitive=False, help="symptom: all files, and only what is seen at the top's ports."),
]


def say(line: str) -> None:
    typer.echo(line, err=True)


def prompts(
    instance_ids: InstancesArgument = None,
    suite: SuiteOption = None,
    tasks: TasksOption = None,
    control: ControlOption = False,
    files: FilesOption = "changed",
    level: LevelOption = "report",
    out: Annotated[
        Path | None,
        typer.Option(help="JSON Lines, or one array if it ends in .json.", show_default="standard output"),
    ] = None,
    select: SelectOption = None,
) -> None:
    """Write the tasks as Alpaca records: instruction, input and the ground truth as output."""
    from simbench.llm.tasks import questions
    from simbench.suite import load_suite

    asked = questions(
        loaded := load_suite(suite),
        chosen(loaded, instance_ids, select, level),
        tasks or [2],
        control=control,
        files=files,
        level=level,
        say=say,
    )
    records = [question.alpaca() for question in asked]
    if out and out.suffix.lower() == ".json":
        text = json.dumps(records, indent=2) + "\n"
    else:
        text = "".join(json.dumps(record) + "\n" for record in records)
    if out:
        out = out.expanduser()
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text)
        say(f"{out}: {len(records)} records")
    else:
        typer.echo(text, nl=False)
    if unanswered := sum(record["output"] is None for record in records):
        say(f"{unanswered} records have a null output, as their instance has no reference fix")
