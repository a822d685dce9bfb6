"""simbench tells by simulation whether a fix to a hardware bug really works."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simbench.evaluate import evaluate
    from simbench.model import Result, SimbenchError, Verdict
    from simbench.patch import PatchError, apply_patch
    from simbench.suite import load_suite

__all__ = ["PatchError", "Result", "SimbenchError", "Verdict", "apply_patch", "evaluate", "load_suite"]

_HOMES = {
    "PatchError": "patch",
    "Result": "model",
    "SimbenchError": "model",
    "Verdict": "model",
    "apply_patch": "patch",
    "evaluate": "evaluate",
    "load_suite": "suite",
}


class _Facade(ModuleType):
    """Imports on first use, because every pytest run on the machine loads this package."""

    def __getattr__(self, name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'simbench' has no attribute {name!r}")
        return getattr(importlib.import_module(f"simbench.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the module `simbench.evaluate` must not hide the function of that name.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Facade
