"""Seconds for one patch on one core: simbench beside cocotb-test and beside another release.

Run: python benchmarks/speed.py [--sample N] [--release PYTHON SUITE] [--against plain,ccache,docker] [ID ...]

Every set-up that keeps anything first scores the evidence's alternative fix, untimed. One build is then timed
on the reference, which it has not seen. A full verdict is timed on the alternative, in sandboxes that have
not seen it. No stored verdict on a fix is used, but what is done once for an instance is not done again.
Only `spread`, a second full verdict, may use all the cores; they must be idle.
"""

import argparse
import logging
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import cocotb_test.simulator

from simbench import load_suite
from simbench.core.files import write_files
from simbench.core.results import Prediction
from simbench.core.settings import Settings
from simbench.patch import render_edits
from simbench.scoring.candidate import patched_design
from simbench.scoring.evaluate import Evaluator
from simbench.scoring.selection import select
from simbench.tools.backend import TIMESCALE
from simbench.tools.toolchain import find_toolchain
from simbench.tools.verilator import VERILATOR_LANGUAGE_FLAGS

ALL_CORES = os.sched_getaffinity(0)

# Only public names, which every release has. The first release's suite has one build for each instance.
SERVER = """
import inspect, sys, simbench
suite = simbench.load_suite(sys.argv[1])
options = {"prove": "never"} if "prove" in inspect.signature(simbench.evaluate).parameters else {}
options["sandbox"] = "local"
for name, reply in map(eval, sys.stdin):
    result = simbench.evaluate(suite[name], reply, simulator="verilator", fresh=True, **options)
    print(result.resolved, flush=True)
"""


def alternative(instance):
    return instance.evidence.edits_of(
        next(fix.name for fix in instance.evidence.fix if fix.kind == "alternative")
    )


def evaluator_in(sandbox):
    return Evaluator(Settings(sim="verilator", sandbox=sandbox, fresh=True))


def one_build(evaluator, instance, patch):
    return evaluator.findings.of(evaluator.trial(instance, patched_design(instance, patch))).passed


def full_verdict(evaluator, instance, patch):
    return evaluator.score(instance, Prediction(instance.id, patch)).resolved


def with_release(server, instance, patch):
    print((instance.id, render_edits(instance.design.files, patch)), file=server.stdin, flush=True)
    return server.stdout.readline() == "True\n"


def with_cocotb_test(scratch, object_cache, instance, patch):
    """Always in the same folder, as ccache needs, and always with a fresh build."""
    design, folder = patched_design(instance, patch), scratch / "design"
    shutil.rmtree(folder, ignore_errors=True)
    write_files(folder, design.files)
    environment = {
        "PATH": os.environ["PATH"] + os.pathsep + find_toolchain("verilator", "pinned").bin,
        "OBJCACHE": object_cache,
        "CCACHE_DIR": str(scratch / "ccache"),
        "COCOTB_TRUST_INERTIAL_WRITES": "1",
    }
    with mock.patch.dict(os.environ, environment):
        try:
            cocotb_test.simulator.run(
                simulator="verilator",
                toplevel=design.top,
                verilog_sources=[str(folder / path) for path in design.sources],
                includes=[str(folder / path) for path in design.search_path],
                defines=[f"{name}={value}" for name, value in design.defines.items()],
                parameters=dict(design.parameters),
                compile_args=[*VERILATOR_LANGUAGE_FLAGS, "--no-assert-case"],
                timescale=TIMESCALE,
                python_search=[str(instance.testbenches)],
                module=instance.testbench.path.removesuffix(".py").replace("/", "."),
                testcase=",".join(instance.manifest.fail_to_pass + instance.manifest.pass_to_pass),
                seed=instance.seed,
                work_dir=str(folder),
                sim_build=str(folder / "sim_build"),
            )
        except SystemExit:
            return False
    return True


def in_pinned_container(instance, core):
    """The engine starts the container, which therefore does not inherit this process's core."""
    import docker

    score = partial(one_build, evaluator_in("docker"))
    score(instance, alternative(instance))
    for container in docker.from_env().containers.list(filters={"label": "simbench.owner"}):
        if container.labels["simbench.owner"].endswith(f":{os.getpid()}"):
            container.update(cpuset_cpus=str(core))
    return score


def timed(score, instance, patch):
    started = time.perf_counter()
    if not score(instance, patch):
        print(f"{instance.id}: a correct fix does not pass")
    return time.perf_counter() - started


def build_seconds(score, instance, *, keeps=True):
    if keeps:
        score(instance, alternative(instance))
    return timed(score, instance, instance.reference)


def verdict_seconds(first, second, instance):
    full_verdict(first, instance, alternative(instance))
    return timed(partial(full_verdict, second), instance, alternative(instance))


def spread_seconds(evaluator, core, instance):
    os.sched_setaffinity(0, ALL_CORES)
    seconds = timed(partial(full_verdict, evaluator), instance, alternative(instance))
    os.sched_setaffinity(0, {core})
    return seconds


def columns_for(arguments, scratch, first_instance, core):
    """Each gives the seconds for an instance, or None."""
    scorers = {
        "build": lambda: partial(one_build, evaluator_in("local")),
        "plain": lambda: partial(with_cocotb_test, scratch, ""),
        "ccache": lambda: partial(with_cocotb_test, scratch, "ccache"),
        "docker": lambda: in_pinned_container(first_instance, core),
    }
    names = ["build", *filter(None, arguments.against.split(","))]
    columns = {name: partial(build_seconds, scorers[name](), keeps=name != "plain") for name in names}
    columns["verdict"] = partial(verdict_seconds, evaluator_in("local"), evaluator_in("local"))
    columns["spread"] = partial(spread_seconds, evaluator_in("local"), core)
    if arguments.release:
        python, folder = arguments.release
        pipes, then = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}, load_suite(folder)
        old, new = (
            partial(with_release, subprocess.Popen([each, "-P", "-c", SERVER, folder], **pipes))
            for each in (python, sys.executable)
        )
        columns["release"] = lambda each: build_seconds(old, then[each.id])
        # This simbench on the release's suite, so that both run the same tests.
        columns["same"] = lambda each: build_seconds(new, then[each.id]) if each.manifest.whole_core else None
    return columns


def print_ratios(rows):
    for above, below, meaning in (
        ("plain", "build", "plain cocotb-test over one build"),
        ("ccache", "build", "a warm ccache over one build"),
        ("docker", "build", "one build in Docker over a local one"),
        ("verdict", "build", "a full verdict over one build"),
        ("verdict", "release", "a full verdict over the release's one build"),
        ("spread", "build", "a full verdict on all cores over one build"),
        ("spread", "release", "a full verdict on all cores over the release's one build"),
        ("release", "same", "whole cores, the release over this"),
    ):
        if pairs := [(row[above], row[below]) for row in rows if row.get(above) and row.get(below)]:
            ratios = [first / second for first, second in pairs]
            first, second = map(median, zip(*pairs, strict=True))
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}; of the medians, {first / second:.2f}"
            print(f"{meaning}: median {median(ratios):.2f} of {len(ratios)} ({spread})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "instances", nargs="*", help="default: the subset first-66, which all have a testbench"
    )
    parser.add_argument("--sample", type=int, help="this many of them, by a fixed seed")
    parser.add_argument("--against", default="plain,ccache", help="what to time beside local simbench")
    parser.add_argument(
        "--release", nargs=2, metavar=("PYTHON", "SUITE"), help="another simbench, and its suite"
    )
    arguments = parser.parse_args()
    if "ccache" in arguments.against and not shutil.which("ccache"):
        parser.error("install ccache first")
    core = max(ALL_CORES)
    os.sched_setaffinity(0, {core})
    logging.disable()
    suite = load_suite()
    names = arguments.instances or select(suite, "subset=first-66")
    instances = [
        suite[name] for name in sorted(random.Random(0).sample(names, arguments.sample or len(names)))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        columns, rows = columns_for(arguments, Path(scratch), instances[0], core), []
        print(f"{'':42}", *(f"{name:>8}" for name in columns))
        for instance in instances:
            rows.append({name: seconds(instance) for name, seconds in columns.items()})
            cells = (f"{each:8.2f}" if each else " " * 8 for each in rows[-1].values())
            print(f"{instance.id:42}", *cells, flush=True)
    medians = (median([row[name] for row in rows if row[name]] or [0]) for name in columns)
    print(f"{f'median of {len(rows)}':42}", *(f"{each:8.2f}" for each in medians))
    print_ratios(rows)


if __name__ == "__main__":
    main()
