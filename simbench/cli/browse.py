"""`simbench list` and `simbench show`."""

import json
from typing import Annotated

import typer

from simbench.cli.options import SelectOption, SuiteOption, chosen
from simbench.core.model import InputError


def list_instances(
    suite: SuiteOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON array.")] = False,
    select: SelectOption = None,
) -> None:
    """List the instances."""
    from simbench.suite import load_suite

    loaded = load_suite(suite)
    instances = [loaded[name] for name in chosen(loaded, None, select) or loaded]
    if as_json:
        typer.echo(json.dumps([instance.describe() for instance in instances], indent=2))
        return
    rows = [("instance", "project", "origin", "simulators", "top")]
    for instance in instances:
        manifest = instance.manifest
        simulators = ", ".join(manifest.simulators) if manifest.can_be_simulated else "(no testbench)"
        project = manifest.project + " (example)" * manifest.example + " (injected)" * bool(manifest.injected)
        origin = instance.origin + f" ({instance.reference_author} fix)" * bool(instance.reference_author)
        rows.append((instance.id, project, origin, simulators, manifest.top))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show(
    instance_id: str,
    suite: SuiteOption = None,
    fix: Annotated[bool, typer.Option("--fix", help="Print the reference fix as a diff.")] = False,
    file: Annotated[str | None, typer.Option(help="Print one file of the buggy design.")] = None,
    hunks: Annotated[bool, typer.Option("--hunks", help="Print the hunks that [origin] can name.")] = False,
) -> None:
    """Show an instance: its facts and its bug report."""
    from simbench.patch import render_edits
    from simbench.suite import load_suite

    instance = load_suite(suite)[instance_id]
    if fix:
        if (patch := instance.reference) is None:
            raise InputError(f"{instance.id} has no reference fix")
        text = patch if isinstance(patch, str) else render_edits(instance.design.files, patch)
        if instance.reference_author:
            typer.echo(f"This reference is {instance.reference_author}, not upstream's.", err=True)
    elif file:
        if file not in instance.design.files:
            raise InputError(f"{instance.id} has no {file}; it has {', '.join(instance.design.files)}")
        text = instance.design.files[file]
    elif hunks:
        text = ""
        for path, found in instance.upstream_hunks().items():
            lines = instance.design.files.get(path, "").split("\n")
            for hunk in found:
                text += f"{path}: hunk {hunk.start}\n"
                text += "".join(f"-{line}\n" for line in lines[hunk.start - 1 : hunk.end])
                text += "".join(f"+{line}\n" for line in hunk.text.splitlines())
    else:
        facts = instance.describe()
        builds = facts.pop("builds")
        facts["fix_size"] = (size := facts["fix_size"]) and f"lines {size['lines']}, files {size['files']}"
        facts |= {"sources": instance.manifest.sources, "folder": instance.folder}
        text = "".join(f"{key:13} {_plain(value)}\n" for key, value in facts.items() if value)
        text += "".join(f"{'build':13} {each.pop('name')}: {json.dumps(each)}\n" for each in builds)
        text += "\n" + instance.issue
    typer.echo(text.encode("utf-8", "surrogateescape"), nl=False)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        value = [each for each in value.values() if each]
    return ", ".join(value) if isinstance(value, list | tuple) else str(value)
