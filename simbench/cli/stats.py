"""`simbench stats`."""

import json
from collections import Counter
from typing import Annotated, Literal

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen
from simbench.cli.prompts import say


def stats(
    instance_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", show_default="all but the examples")
    ] = None,
    suite: SuiteOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    form: Annotated[
        Literal["markdown", "csv", "latex"],
        typer.Option("--format", case_sensitive=False, help="The table's form."),
    ] = "markdown",
    select: SelectOption = None,
) -> None:
    """Give the line and token statistics of the designs, bug reports and fixes."""
    from simbench.report.sizes import size_statistics, statistics_table
    from simbench.report.tokens import NO_TOKENIZER
    from simbench.suite import load_suite

    loaded = load_suite(suite)
    instances = [loaded[name] for name in dict.fromkeys(chosen(loaded, instance_ids, select) or loaded)]
    if not instance_ids:
        instances = [each for each in instances if not each.manifest.example] or instances
    if absent := sum(not each.is_downloaded for each in instances):
        say(f"downloading the sources of {absent} instances")
    statistics = size_statistics(instances)
    typer.echo(json.dumps(statistics, indent=2) if as_json else statistics_table(statistics, form).rstrip())
    for author, count in Counter(filter(None, (each.reference_author for each in instances))).items():
        say(f"{count} of the reference fixes are {author}")
    if "tokens" not in statistics:
        say(NO_TOKENIZER)
