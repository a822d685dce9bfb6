"""Seconds for one patch on one core: simbench beside cocotb-test, with and without ccache.

Run: python benchmarks/speed.py [--no-docker] [INSTANCE ...]

For each instance, every set-up that keeps anything first scores the evidence's alternative fix, untimed.
Then each is timed on the reference fix, which it has not seen. No stored verdict is used.
"""

import argparse
import logging
import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import cocotb_test.simulator

from simbench import load_suite
from simbench.evaluate import Evaluator, Settings, patched_design
from simbench.model import Prediction
from simbench.sim.backend import TIMESCALE, write_files
from simbench.sim.preprocess import VERILATOR_LANGUAGE_FLAGS
from simbench.toolchain import find_toolchain


def with_simbench(evaluator, instance, patch):
    return evaluator.score(instance, Prediction(instance.id, patch)).resolved


def with_cocotb_test(scratch, object_cache, instance, patch):
    """Always in the same folder, as ccache needs, and always with a fresh build."""
    design, folder = patched_design(instance, patch)[0], scratch / "design"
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


def measure(instance, setups):
    alternative = next(fix.name for fix in instance.evidence.fix if fix.kind == "alternative")
    seconds = {}
    for name, score in setups.items():
        if name != "plain":
            score(instance, instance.evidence.edits_of(alternative))
        patch, started = instance.reference, time.perf_counter()
        if not score(instance, patch):
            print(f"{instance.id}: the reference does not pass with {name}")
        seconds[name] = time.perf_counter() - started
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instances", nargs="*", help="default: every real instance that runs on Verilator")
    parser.add_argument("--no-docker", action="store_true")
    arguments = parser.parse_args()
    if not shutil.which("ccache"):
        parser.error("install ccache first")
    core = max(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {core})
    logging.disable()
    suite = load_suite()
    instances = [suite[name] for name in arguments.instances] or [
        each
        for each in suite.values()
        if "verilator" in each.manifest.simulators and not each.manifest.example
    ]
    with tempfile.TemporaryDirectory() as scratch:
        setups = {
            "plain": partial(with_cocotb_test, Path(scratch), ""),
            "ccache": partial(with_cocotb_test, Path(scratch), "ccache"),
        }
        for sandbox in ("local",) if arguments.no_docker else ("local", "docker"):
            evaluator = Evaluator(Settings(simulator="verilator", sandbox=sandbox, fresh=True))
            setups[sandbox] = partial(with_simbench, evaluator)
        if not arguments.no_docker:
            pin_container(evaluator, instances[0], core)
        print(f"{'':45}", *(f"{name:>8}" for name in setups))
        rows = []
        for instance in instances:
            rows.append(measure(instance, setups))
            print(f"{instance.id:45}", *(f"{each:8.2f}" for each in rows[-1].values()), flush=True)
    medians = {name: median(row[name] for row in rows) for name in setups}
    print(f"{f'median of {len(rows)}':45}", *(f"{each:8.2f}" for each in medians.values()))
    print(f"{'times local':45}", *(f"{each / medians['local']:8.2f}" for each in medians.values()))
    if not arguments.no_docker:
        print(f"Docker adds {median(row['docker'] - row['local'] for row in rows):.2f} s (median)")


def pin_container(evaluator, instance, core):
    """The engine starts the container, which therefore does not inherit this process's core."""
    import docker

    with_simbench(evaluator, instance, instance.reference)
    for container in docker.from_env().containers.list(filters={"label": "simbench.owner"}):
        if container.labels["simbench.owner"].endswith(f":{os.getpid()}"):
            container.update(cpuset_cpus=str(core))


if __name__ == "__main__":
    main()
