"""An injected task as an instance of a suite that needs nothing else."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from simbench.authoring.inject.bugs import identity
from simbench.authoring.inject.search import Task
from simbench.authoring.writing import create, slug, write_instance
from simbench.core.cache import key_of
from simbench.core.model import InputError
from simbench.core.trials import Finding
from simbench.llm.text import fenced
from simbench.patch import unified_diff
from simbench.suite.manifest import Injected, Manifest
from simbench.suite.standalone import local_manifest

# They are about the real bug. A contract says where that bug's fixes may differ.
_NOT_INHERITED = {
    *("example", "fixed_on", "bug_kind", "effort", "upstream", "mined"),
    *("report_author", "needs_report", "contract", "healthy", "fix_size", "fix_in_comment"),
}
_PLACE_IN_TESTBENCH = re.compile(r"\S+\.py:\d+: ")


def write_task(suite: Path, task: Task, seed: int) -> Path:
    """A task that is there already stays, so a stopped run can be started again."""
    base, fixed = task.base.instance, task.base.fixed
    bugs = sorted(identity(each.mutation, fixed) for each in task.bugs)
    name = f"{slug(base.manifest.project) or 'design'}-injected-{key_of(base.id, bugs)[:10]}"
    assert base.testbench
    _share(suite / "testbenches", base.testbench.files)
    # Tasks link to one copy of what they leave unbroken, as a core is half a megabyte.
    shared = suite / "fixed" / base.id
    _share(shared, fixed.files)
    if (suite / "designs" / name).exists():
        return suite / "designs" / name
    files: dict[str, str | Path] = {
        path: shared.resolve() / path if text == fixed.files[path] else text
        for path, text in task.design.files.items()
    }
    files["fix.diff"] = unified_diff(task.design.editable, fixed.editable)
    return write_instance(suite, name, _manifest(task, seed), _report(task), files)


def _share(folder: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        if not os.path.lexists(file := folder / path):
            create(file, text)
        elif file.read_bytes() != text.encode("utf-8", "surrogateescape"):
            raise InputError(f"{file} is from another version of the suite; choose another --out")


def _manifest(task: Task, seed: int) -> Manifest:
    instance, tests = task.base.instance, task.failure.tests
    keys = local_manifest(instance.manifest, task.design).model_dump(
        exclude=_NOT_INHERITED, exclude_defaults=True
    )
    keys["fail_to_pass"] = [name for name, status in tests.items() if status != "passed"]
    keys["pass_to_pass"] = [name for name, status in tests.items() if status == "passed"]
    keys["injected"] = Injected(base=instance.id, bugs=len(task.bugs), seed=seed)
    return Manifest.model_validate(keys)


def _report(task: Task) -> str:
    count = len(task.bugs)
    slips = (
        "One slip, within one expression, was"
        if count == 1
        else f"{count} separate slips, each within one expression, were"
    )
    parts = [f"# Tests fail on `{task.design.top}`", f"{slips} put into a design that passed all its tests."]
    if settings := {**task.design.defines, **task.design.parameters}:
        parts.append(
            f"It is built with {', '.join(f'`{name}={value}`' for name, value in settings.items())}."
        )
    parts.append(_failure(task.failure))
    for number, bug in enumerate(task.bugs if count > 1 else (), 1):
        parts += [f"## With slip {number} alone", _failure(bug.failure)]
    return "\n\n".join(parts) + "\n"


def _failure(finding: Finding) -> str:
    failing = ", ".join(f"`{name}`" for name, status in finding.tests.items() if status != "passed")
    passing = ", ".join(f"`{name}`" for name, status in finding.tests.items() if status == "passed")
    detail = fenced(_PLACE_IN_TESTBENCH.sub("", finding.detail))
    return f"Failing tests: {failing}.\nPassing tests: {passing or 'none'}.\n\n{detail}"
