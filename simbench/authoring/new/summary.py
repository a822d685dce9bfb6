"""What `simbench new` made, and what to do next."""

import os
import shlex
from pathlib import Path

from simbench.authoring.new.creation import Created
from simbench.report.terminal import printable
from simbench.suite import load_suite


def summary(created: Created) -> str:
    instance, manifest = created.instance, created.instance.manifest
    testbench = os.path.relpath(instance.testbenches / str(manifest.testbench))
    folder = os.path.relpath(instance.folder)
    facts = {
        "top": manifest.top,
        "sources": ", ".join(manifest.sources)
        if len(manifest.sources) <= 4
        else f"{len(manifest.sources)} files",
        "simulators": ", ".join(manifest.simulators),
        "testbench": testbench,
        "fail_to_pass": ", ".join(manifest.fail_to_pass),
        "pass_to_pass": ", ".join(manifest.pass_to_pass) or "(none)",
    }
    suite = instance.testbenches.parent
    option = "" if suite == Path.cwd() else f" --simbench-suite {shlex.quote(os.path.relpath(suite))}"
    diff = "fix.diff" if len(load_suite(suite)) == 1 else f"{instance.id}.diff"
    if created.is_skeleton:
        steps = [f"Next, fill in {testbench}, and check it with:  pytest{option} {shlex.quote(folder)}"]
    else:
        steps = [f"Check a fix with:  pytest{option} --patches {diff}"]
    rows = (f"  {name:13} {value}" for name, value in facts.items())
    notes = (line for note in created.notes for line in note.split("\n"))
    return "\n".join(map(printable, [f"Wrote {folder}", *rows, *notes, *steps]))
