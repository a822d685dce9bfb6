"""The `simbench` command: everything that is not a test run."""

import importlib
import sys


def main() -> None:
    import typer

    from simbench.model import InputError, SimbenchError

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in "browse:list_instances browse:show doctor cache mutate prompts generate report stats new mine".split():
        module, _, function = name.partition(":")
        try:
            command = getattr(importlib.import_module(f"simbench.cli.{module}"), function or module)
        except (ImportError, SyntaxError, AttributeError):
            continue
        app.command((function or module).split("_")[0])(command)
    from simbench.cli.image import build

    image = typer.Typer(help="The container image.", no_args_is_help=True)
    image.command()(build)
    app.add_typer(image, name="image")
    try:
        app()
    except (SimbenchError, OSError) as error:
        typer.echo(f"simbench: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
