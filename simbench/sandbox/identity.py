"""What the code inside a sandbox consists of, so that a change to it is noticed."""

import functools
import hashlib
import importlib.metadata
import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
WORKER_MODULE = "simbench.worker"
WORKER_PACKAGES = ("cocotb", "cocotb-test", "pyslang", "pytest", "psutil", "filelock", "platformdirs")

_IMPORT = re.compile(r"^from simbench\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def worker_files() -> list[Path]:
    """The worker, the harness and all of simbench that they import."""
    found = {PACKAGE / "__init__.py", *PACKAGE.glob("toolchain/*.lock")}
    pending = ["worker", "sim.harness", "sandbox.probe"]
    while pending:
        stem = PACKAGE.joinpath(*pending.pop().split("."))
        for file in (stem.with_suffix(".py"), stem / "__init__.py"):
            if file.is_file() and file not in found:
                found.add(file)
                pending.append(".".join(file.parent.relative_to(PACKAGE).parts) or "__init__")
                for module, names in _IMPORT.findall(file.read_text()):
                    pending += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return sorted(found)


@functools.cache
def worker_digest() -> str:
    digest = hashlib.sha256()
    for file in worker_files():
        digest.update(file.read_bytes())
    for name in ("cocotb", "cocotb-test", "pyslang"):
        digest.update(importlib.metadata.version(name).encode())
    return digest.hexdigest()[:16]
