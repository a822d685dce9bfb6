"""An instance as a Harbor task. The verifier has its own container, which gets only the work tree."""

import shlex
import tempfile
from pathlib import Path

import tomli_w

from simbench.agents.checkout import record_of, task_text, write_tree
from simbench.authoring.writing import write_instance
from simbench.core.files import write_files
from simbench.core.model import CANARY, Level
from simbench.patch import unified_diff
from simbench.run.sandbox.docker import IMAGE_ROOT, image_name
from simbench.scoring.candidate import fixed_design
from simbench.suite import Instance
from simbench.suite.standalone import local_manifest

_TREE = "/app"
_PYTHON = (
    f"env LD_LIBRARY_PATH={IMAGE_ROOT}/verilator/lib PYTHONPATH={IMAGE_ROOT}/code:{IMAGE_ROOT}/packages "
    f"{IMAGE_ROOT}/verilator/bin/python"
)
# The image's own variables would break the programs that an agent brings.
_DOCKERFILE = """\
FROM {image}
USER root
ENV LD_LIBRARY_PATH="" PYTHONPATH="" PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
COPY {source} {target}
WORKDIR {target}
"""
_SECONDS = 1800.0


def write_task(folder: Path, instance: Instance, level: Level) -> None:
    """Whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        write_tree(draft / "environment/app", instance, record_of(instance, level), _PYTHON)
        _write_suite(draft / "tests/suite", instance)
        verify = f"{_PYTHON} -P -m simbench.agents.verify /tests/suite {_TREE} /logs/verifier"
        files = {
            "instruction.md": task_text(instance, level),
            "task.toml": _configuration(instance, level),
            "environment/Dockerfile": _DOCKERFILE.format(image=image_name(), source="app", target=_TREE),
            "tests/Dockerfile": _DOCKERFILE.format(image=image_name(), source=".", target="/tests"),
            "tests/test.sh": f"#!/bin/sh\nexec {verify}\n",
        }
        write_files(draft, files | (_solution(instance) if instance.has_reference else {}))
        for script in draft.glob("*/*.sh"):
            script.chmod(0o755)
        draft.rename(folder)


def _configuration(instance: Instance, level: Level) -> str:
    manifest = instance.manifest
    facts = {"instance_id": instance.id, "project": manifest.project, "level": level}
    facts |= {"reference_author": instance.reference_author} if instance.reference_author else {}
    configuration = {
        "artifacts": [{"source": _TREE, "exclude": [".git", "*.vcd", "*.fst"]}],
        "metadata": facts | {"injected": bool(manifest.injected), "example": manifest.example},
        "environment": {"network_mode": "no-network"},
        "agent": {"timeout_sec": _SECONDS},
        "verifier": {"timeout_sec": _SECONDS, "environment_mode": "separate"},
    }
    return f"# {CANARY}\n{tomli_w.dumps(configuration)}"


def _write_suite(suite: Path, instance: Instance) -> None:
    """This instance alone, with nothing left to download."""
    design, files = instance.design, dict(instance.design.files)
    if instance.has_reference:
        files["fix.diff"] = unified_diff(design.editable, fixed_design(instance).editable)
    write_instance(suite, instance.id, local_manifest(instance.manifest, design), instance.issue, files)
    write_files(suite / "testbenches", instance.testbench.files if instance.testbench else {})


def _solution(instance: Instance) -> dict[str, str]:
    """Whole files, as the image has no `patch`."""
    before, after = instance.design.editable, fixed_design(instance).editable
    files = {f"solution/files/{path}": text for path, text in after.items() if text != before.get(path)}
    lines = ["#!/bin/sh", "set -e", *[f"cp -R /solution/files/. {_TREE}"] * bool(files)]
    lines += [shlex.join(["rm", f"{_TREE}/{path}"]) for path in sorted(before.keys() - after.keys())]
    return files | {"solution/solve.sh": "\n".join(lines) + "\n"}
