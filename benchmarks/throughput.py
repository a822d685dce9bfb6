"""Whole pytest runs: two workers against one, and rows that need no simulation.

Run: python benchmarks/throughput.py [workers] [rows]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from simbench import load_suite
from simbench.patch import render_edits

ROW_INSTANCE = "ibex-mret-keeps-mprv"


def run(folder, *arguments):
    """Wall seconds, the largest process's peak memory in MB, and the rows."""
    command = [sys.executable, "-m", "pytest", "-q", "--simbench-sandbox", "local", *arguments]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    with (folder / "simbench-out/results.jsonl").open() as results:
        return seconds, usage.ru_maxrss / 1024, [json.loads(line) for line in results]


def workers(folder):
    seconds = {}
    for count in ("0", "2"):
        seconds[count], _, rows = run(folder, "--patches", "reference", "--simbench-fresh", "-n", count)
        resolved = sum(row["resolved"] for row in rows)
        print(f"-n {count}: {resolved} of {len(rows)} references resolved in {seconds[count]:.1f} s")
    print(f"two workers are {seconds['0'] / seconds['2']:.2f} times as fast")


def rows(folder):
    instance = load_suite()[ROW_INSTANCE]
    fix = render_edits(instance.design.files, instance.reference)
    replies = {"stored": fix, "not applying": fix.replace("\n ", "\n not_in_the_file ")}
    for kind, reply in replies.items():
        for count in (1, 5_000, 50_000):  # the first run stores the verdict
            row = json.dumps({"instance_id": instance.id, "model_patch": reply})
            (folder / "preds.jsonl").write_text(f"{row}\n" * count)
            seconds, memory, results = run(folder, "--patches", "preds.jsonl")
            if count > 1:
                verdicts = {(each["verdict"], each["cached"]) for each in results}
                each = f"{1000 * seconds / count:.1f} ms each"
                print(f"{count} {kind}: {seconds:.1f} s, {each}, {memory:.0f} MB, {verdicts}", flush=True)
            del results  # or the next process would start from this one's size


if __name__ == "__main__":
    for name in sys.argv[1:] or ("workers", "rows"):
        with tempfile.TemporaryDirectory() as scratch:
            {"workers": workers, "rows": rows}[name](Path(scratch))
