"""What the code inside a sandbox consists of, so that a change to it is noticed."""

import functools
import hashlib
import importlib.metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
WORKER_MODULE = "simbench.worker"
WORKER_PACKAGES = (
    "cocotb",
    "cocotb-test",
    "pyslang",
    "pytest",
    "psutil",
    "filelock",
    "platformdirs",
    "unidiff",
)

_MODULES = ("__init__.py", "model.py", "cache.py", "worker.py")
_FOLDERS = ("hdl", "patch", "sandbox", "sim", "toolchain")


def worker_files() -> list[Path]:
    files = [PACKAGE / name for name in _MODULES]
    for folder in _FOLDERS:
        files += sorted(each for each in (PACKAGE / folder).rglob("*") if each.suffix in (".py", ".lock"))
    return files


@functools.cache
def worker_digest() -> str:
    digest = hashlib.sha256()
    for file in worker_files():
        digest.update(file.read_bytes())
    for name in ("simbench", "cocotb", "cocotb-test", "pyslang"):
        digest.update(importlib.metadata.version(name).encode())
    return digest.hexdigest()[:16]
