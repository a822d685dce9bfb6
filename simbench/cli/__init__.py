"""The `simbench` command: everything that is not a test run."""

import sys

import typer

from simbench.cli import (
    agents,
    browse,
    cache,
    contract,
    doctor,
    fetch,
    generate,
    image,
    inject,
    mine,
    mutate,
    new,
    prompts,
    report,
    stats,
)
from simbench.core.model import InputError, SimbenchError


def main() -> None:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.command("list")(browse.list_instances)
    for command in (
        browse.show,
        doctor.doctor,
        cache.cache,
        fetch.fetch,
        mutate.mutate,
        inject.inject,
        contract.contract,
        prompts.prompts,
        generate.generate,
        agents.checkout,
        agents.collect,
        report.report,
        stats.stats,
        new.new,
        mine.mine,
    ):
        app.command()(command)
    images = typer.Typer(help="The container image.", no_args_is_help=True)
    images.command()(image.build)
    app.add_typer(images, name="image")
    exports = typer.Typer(help="Tasks for other harnesses.", no_args_is_help=True)
    exports.command()(agents.harbor)
    app.add_typer(exports, name="export")
    try:
        app()
    except (SimbenchError, OSError) as error:
        typer.echo(f"simbench: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
