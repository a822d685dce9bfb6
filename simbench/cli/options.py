"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SuiteOption = Annotated[
    Path | None,
    typer.Option(
        "--suite",
        help="A folder with designs/ and testbenches/.",
        show_default="the current folder if it is a suite, else the installed one",
    ),
]
