"""For maintainers: `python -m simbench.tools.relock [TOOL]` solves the toolchain and rewrites the locks."""

import asyncio
import sys

import rattler

from simbench.tools.conda import lock_file

_OLDEST_MACHINE = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}
_SPECS = {
    "icarus": ["iverilog 13.*"],
    # The old sysroot keeps builds running on old distributions. The Python is the container image's.
    "verilator": [
        "verilator 5.052.*",
        "gxx_impl_linux-64 15.*",
        "clang-23 23.1.*",
        "libjemalloc 5.*",
        "sysroot_linux-64 2.17.*",
        "python 3.12.*",
    ],
    "yosys": ["yosys 0.69.*", "libjemalloc 5.*"],
}
# Yosys also asks for Graphviz, which only draws, and is four fifths of the download.
_YOSYS_NEEDS = (
    "yosys",
    "libffi",
    "libzlib",
    "readline",
    "ncurses",
    "tk",
    "libgcc",
    "libstdcxx",
    "libjemalloc",
)


async def relock() -> None:
    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_MACHINE.items()
    ]
    for tool in sys.argv[1:] or _SPECS:
        records = await rattler.solve(
            ["conda-forge"], _SPECS[tool], platforms=["linux-64", "noarch"], virtual_packages=machine
        )
        records = [each for each in records if tool != "yosys" or each.name.source in _YOSYS_NEEDS]
        records = [each for each in records if "compiler-rt" not in each.name.source]  # for sanitisers
        rows = sorted(f"{each.subdir}/{each.file_name} {(each.sha256 or b'').hex()}\n" for each in records)
        lock_file(tool).write_text("".join(rows))


if __name__ == "__main__":
    asyncio.run(relock())
