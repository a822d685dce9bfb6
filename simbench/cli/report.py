"""`simbench report`."""

from pathlib import Path
from typing import Annotated

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen


def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Results of `pytest --patches`.", show_default="simbench-out"
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("simbench-report"),
    models: Annotated[
        Path | None, typer.Option(help="A TOML file of knowledge cutoffs, bases and prices.")
    ] = None,
    ks: Annotated[
        list[int] | None,
        typer.Option("-k", min=1, help="A k for pass@k. Repeatable.", show_default="what the samples allow"),
    ] = None,
    compared: Annotated[
        list[str] | None,
        typer.Option(
            "--compare",
            metavar="MODEL[:METHOD]",
            help="Test all entries against this one or, if repeated, these against each other.",
            show_default="the first of each task",
        ),
    ] = None,
    suite: SuiteOption = None,
    select: SelectOption = None,
) -> None:
    """Write rates, splits and a page to browse: HTML, Markdown, CSV, LaTeX, plots and SWE-bench's JSON."""
    from simbench.report.writing import write_report
    from simbench.suite import load_suite

    runs = [each.expanduser() for each in folders or [Path("simbench-out")]]
    typer.echo(
        write_report(
            runs,
            out.expanduser(),
            loaded := load_suite(suite),
            models and models.expanduser(),
            ks or [],
            compared or [],
            chosen(loaded, None, select) if select else (),
        )
    )
