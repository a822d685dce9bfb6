"""Prints the folders of the instances that CI validates: the changed ones, and a sample of the rest.

If more than MOST_CHANGED have changed, the commit's hash chooses among those too, so that CI ends in time.

A fresh clone does not say what was checked before, so "changed" is against SIMBENCH_CI_BASE, or else the
newest release that tests/release/<commit> pins.
"""

import hashlib
import os
import sys
from pathlib import Path

from simbench.core.model import SimbenchError
from simbench.suite import Instance, load_suite
from simbench.suite.git import Repository

SAMPLE, MOST_CHANGED = 4, 14


def newest_release(repository: Repository) -> str | None:
    pinned = {repository.find(each.name) for each in repository.folder.glob("tests/release/*/")}
    return next(
        (each for each in repository.run("rev-list", "--topo-order", "HEAD").split() if each in pinned), None
    )


def is_changed(instance: Instance, changed: set[Path]) -> bool:
    manifest = instance.manifest
    shared = [*(instance.testbench.files if instance.testbench else ()), *manifest.support, *manifest.data]
    return any(instance.testbenches / name in changed for name in shared) or any(
        path.is_relative_to(instance.folder) for path in changed
    )


def chosen(root: Path, base: str | None, sample: int = SAMPLE, most: int = MOST_CHANGED) -> list[str]:
    repository = Repository(root)
    instances = {name: each for name, each in load_suite(root).items() if each.evidence.fix}
    base = repository.resolve(base) if base else newest_release(repository)
    changed = set(instances)  # as in a shallow clone, where anything may have changed
    if base:
        names = repository.run("diff", "--name-only", "--no-renames", "-z", base, "--").split("\0")[:-1]
        paths = {root / name for name in names}
        changed = {name for name, each in instances.items() if is_changed(each, paths)}
    head = repository.resolve("HEAD")

    def drawn(names: set[str], count: int) -> list[str]:
        return sorted(names, key=lambda name: hashlib.sha256(f"{head} {name}".encode()).digest())[:count]

    return sorted([*drawn(changed, most), *drawn(instances.keys() - changed, sample)])


if __name__ == "__main__":
    try:
        print(
            *(f"designs/{name}" for name in chosen(Path.cwd(), os.environ.get("SIMBENCH_CI_BASE"))), sep="\n"
        )
    except SimbenchError as error:
        sys.exit(str(error))
