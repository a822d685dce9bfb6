"""Runs a Python program as an untrusted step, to show what a sandbox stops."""

import os
import sys
from pathlib import Path
from typing import Any

from simbench.core.model import SimbenchError
from simbench.core.step import Cell, command, forked, run_step
from simbench.core.trials import Limits
from simbench.run.sandbox.wire import serve

MODULE = "simbench.run.sandbox.probe"


def answer(request: tuple[str, Limits], scratch: Path) -> dict[str, Any]:
    program, limits = request
    action = command([sys.executable, "-c", program], os.environ)
    try:
        done = run_step(forked(action), Cell(scratch, scratch, limits.cpu_seconds, limits))
    except SimbenchError as error:
        return {"error": str(error)}
    return {"exit_code": done.exit_code, "output": done.output, "exceeded": done.exceeded}


if __name__ == "__main__":
    serve(answer)
