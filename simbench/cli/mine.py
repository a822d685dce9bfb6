"""`simbench mine`."""

from pathlib import Path
from typing import Annotated

import typer


def mine(
    repositories: Annotated[
        list[str], typer.Argument(metavar="REPO...", help="Paths or URLs of git repositories.")
    ],
    out: Annotated[Path, typer.Option(help="The suite to add the instances to.")],
    branch: Annotated[str, typer.Option(help="The branch, tag or commit whose history to mine.")] = "HEAD",
    require_issue: Annotated[
        bool, typer.Option("--require-issue", help="Keep only fixes that link an issue.")
    ] = False,
    github: Annotated[
        bool, typer.Option("--github", help="Also read pull requests, issues and labels from GitHub's API.")
    ] = False,
    per_file: Annotated[
        bool, typer.Option("--per-file", help="Write one instance for each modified file.")
    ] = False,
    expand_macros: Annotated[
        bool, typer.Option("--expand-macros", help="Copy each design into the suite, with macros expanded.")
    ] = False,
    rewrite: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Have this model rewrite vague reports.")
    ] = None,
) -> None:
    """Turn the bug fixes in a git history into instances."""
    from simbench.authoring.mine import funnel, pipeline

    options = pipeline.Options(branch, require_issue, github, per_file, expand_macros, rewrite)
    funnels = pipeline.mine(repositories, out.expanduser(), options, lambda line: typer.echo(line, err=True))
    typer.echo(funnel.table(funnels))
