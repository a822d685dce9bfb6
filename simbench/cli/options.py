"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simbench.core.settings import SELECT_HELP, load_settings

if TYPE_CHECKING:
    from simbench.suite import Suite

SuiteOption = Annotated[
    Path | None,
    typer.Option(
        "--suite",
        help="A folder with designs/ and testbenches/.",
        show_default="the current folder if it is a suite, else the installed one",
    ),
]
SelectOption = Annotated[list[str] | None, typer.Option(metavar="TERMS", help=f"Take {SELECT_HELP}.")]


def chosen(
    suite: "Suite", instance_ids: list[str] | None, terms: list[str] | None, level: str = "report"
) -> list[str]:
    """The named instances that are also selected. Empty, as with no name, if nothing narrows the suite."""
    from simbench.scoring.selection import select

    # A name outweighs the project's standing selection.
    selection = " ".join(terms) if terms else None if instance_ids else load_settings().select
    if not selection:
        return instance_ids or []
    selected = select(suite, selection, instance_ids or ())
    return [name for name in selected if instance_ids or level in suite[name].levels] or selected
