"""Verdicts for each core-hour on a mix of samples such as a model gives in training.

Run: python benchmarks/mix.py [--sample N]

For each instance, drawn by a fixed seed, there are eight: two correct fixes, two wrong ones, one of each kind
again with other comments, one with a syntax error, and one that does not apply. What is done once for an
instance is done first, untimed, in other sandboxes.
"""

import argparse
import os
import random
import secrets
import time
from collections import defaultdict
from dataclasses import replace
from statistics import fmean, median

from simbench import load_suite
from simbench.core.results import Prediction
from simbench.core.settings import Settings
from simbench.scoring.evaluate import Evaluator


def samples(instance):
    fix = {each.kind: instance.evidence.edits_of(each.name) for each in reversed(instance.evidence.fix)}

    def ending_in(edits, text):
        return (*edits[:-1], replace(edits[-1], text=f"{edits[-1].text}\n{text}\n"))

    yield from (("correct", each) for each in (instance.reference, fix["alternative"]))
    yield from (("wrong", fix[kind]) for kind in ("incomplete", "breaking"))
    for kind in ("alternative", "incomplete"):
        yield "again", ending_in(fix[kind], f"// {secrets.token_hex()}")
    yield "syntax error", ending_in(fix["alternative"], "assign ) ;")
    yield (
        "does not apply",
        f"--- a/{fix['breaking'][0].file}\n+++ b/{fix['breaking'][0].file}\n@@ -1 +1 @@\n-no\n+yes\n",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=20)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    real = [each for each in load_suite().values() if not each.manifest.example]
    first, timed = (Evaluator(Settings(sandbox="local", fresh=True)) for _ in range(2))
    seconds = defaultdict(list)
    for instance in random.Random(0).sample(real, parser.parse_args().sample):
        for kind, patch in samples(instance):
            if kind in ("correct", "wrong"):
                first.but(fresh=False).score(instance, Prediction(instance.id, patch))
            started = time.perf_counter()
            timed.but(fresh=kind != "again").score(instance, Prediction(instance.id, patch))
            seconds[kind].append(time.perf_counter() - started)
    for kind, each in seconds.items():
        print(f"{kind:16} mean {fmean(each):6.2f} s, median {median(each):6.2f} s")
    print(f"{3600 / fmean(value for each in seconds.values() for value in each):,.0f} verdicts a core-hour")


if __name__ == "__main__":
    main()
