"""CPU time of apply_patch as its input doubles, and of loading predictions.

Run: python benchmarks/apply_scaling.py
"""

import json
import re
import tempfile
import time
from pathlib import Path

from simbench.patch import PatchError, apply_patch, unified_diff
from simbench.suite.predictions import load_predictions

PATH = "rtl/big.sv"
HEADER = f"--- a/{PATH}\n+++ b/{PATH}\n"
SIZES = (12_500, 25_000, 50_000)  # lines of the file; a filled reply has 100 bytes for each


def module(lines, name="big", changed=lambda index: False):
    body = "".join(f"    assign {name}_{i} = a {'|' if changed(i) else '&'} b_{i};\n" for i in range(lines))
    return f"module {name};\n{body}endmodule\n"


def diff(lines, changed):
    return unified_diff({PATH: module(lines)}, {PATH: module(lines, changed=changed)})


def without_numbers(text):
    return re.sub(r"(?m)^@@.*", "@@", text)


def filled(lines, text):
    return text * (100 * lines // len(text))


def one_hunk(lines):
    return diff(lines, lambda index: index == lines // 2)


def search_blocks(lines):
    block = (
        "<<<<<<< SEARCH\n    assign big_{0} = a & b_{0};\n=======\n    assign big_{0} = 0;\n>>>>>>> REPLACE\n"
    )
    return "".join(f"{PATH}\n{block.format(index)}" for index in range(0, lines, 10))


CASES = {
    "one hunk": one_hunk,
    "a bare `@@` hunk every 10 lines": lambda n: without_numbers(diff(n, lambda index: index % 10 == 0)),
    "a SEARCH/REPLACE block every 10 lines": search_blocks,
    "the whole file, every other line changed": lambda n: f"```\n{module(n, changed=lambda i: i % 2)}```",
    "filled with prose, then one hunk": lambda n: filled(n, "The counter wraps late.\n") + one_hunk(n),
    "filled with one diff, repeated": lambda n: filled(n, one_hunk(n)),
    "filled with one hunk that does not fit": lambda n: HEADER + "@@\n" + filled(n, "-    assign x = y;\n"),
    "filled with fences and tags, never closed": lambda n: filled(
        n, "<patch>\n```v\nmodule big (/* <think>\n"
    ),
}


def cpu_seconds(action, repeats=2):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        outcome = action()
        times.append(time.process_time() - start)
    return min(times), outcome


def timed(files, reply, repeats=2):
    def attempt():
        try:
            apply_patch(files, reply)
        except PatchError as error:
            return error.verdict.value
        return "applied"

    return cpu_seconds(attempt, repeats)


def main():
    print("| Reply | " + " | ".join(f"{size:,} lines" for size in SIZES) + " | Outcome |")
    print("|---" * (len(SIZES) + 2) + "|")
    for name, reply in CASES.items():
        runs = [timed({PATH: module(size)}, reply(size)) for size in SIZES]
        print(f"| {name} | " + " | ".join(f"{seconds:.2f} s" for seconds, _ in runs) + f" | {runs[-1][1]} |")

    design = {f"rtl/m{index}.sv": module(750, f"m{index}") for index in range(39)} | {PATH: module(750)}
    print(f"\n{len(design)} files, {sum(map(len, design.values())) / 1e6:.1f} MB:")
    typical = {
        "a clean hunk": one_hunk(750),
        "a bare hunk": without_numbers(one_hunk(750)),
        "a hunk that does not fit": one_hunk(750).replace("&", "^"),
        "no patch": "No modification needed.",
    }
    for name, reply in typical.items():
        print(f"  {name}: {1000 * timed(design, reply, repeats=50)[0]:.2f} ms")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "predictions.jsonl")
        row = {"instance_id": "a", "model_name_or_path": "m", "model_patch": one_hunk(750)}
        path.write_text((json.dumps(row) + "\n") * 50_000)
        print(f"\nloading 50,000 predictions: {cpu_seconds(lambda: load_predictions(path, ['a']))[0]:.2f} s")


if __name__ == "__main__":
    main()
