"""Starts simulations as copies of a process that has already loaded Python, cocotb and the simulator.

That process runs only simbench's own code, and never sees a design, a testbench or a result.
"""

import contextlib
import ctypes
import functools
import gc
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from simbench.core import kernel
from simbench.core.model import SimbenchError
from simbench.core.step import RESIDENTS, Cell, Start, enter

# What is imported after `own` is hidden again, so that a testbench finds the modules of a cold start.
_PROGRAM = f"""
import ctypes, sys, pygpi.entry
from simbench.oracles import harness
harness.import_cocotb(sys.argv[1], lean=True)
own = set(sys.modules)
from {__name__} import serve
serve(sys.argv[2], own)
"""
_LONGEST_ORDER = 2**18


class _Nursery:
    def __init__(self, library: Path, env: Mapping[str, str]) -> None:
        import cocotb

        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            argv = [sys.executable, "-P", "-s", "-c", _PROGRAM, cocotb.__version__, str(library)]
            self._process = subprocess.Popen(
                argv, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=env, cwd="/"
            )
        RESIDENTS.add(self._process.pid)

    def bear(self, order: object, descriptors: Sequence[int]) -> int | None:
        """The child's process id, or None if the nursery is gone."""
        with contextlib.suppress(OSError, ValueError):
            socket.send_fds(self._socket, [pickle.dumps(order)], descriptors)
            return int(self._socket.recv(32))
        self._socket.close()
        self._process.kill()
        self._process.wait()
        RESIDENTS.discard(self._process.pid)
        return None


_nurseries: dict[Path, _Nursery] = {}


def start(library: Path, argv: Sequence[str], env: Mapping[str, str]) -> Start:
    def in_nursery(cell: Cell, *descriptors: int) -> int:
        for _ in range(2):
            if library not in _nurseries:
                _nurseries[library] = _Nursery(library, env)
            if pid := _nurseries[library].bear((cell, argv, env), descriptors):
                return pid
            del _nurseries[library]
        raise SimbenchError(f"cannot load {library}; `simbench cache clear --all` mends a damaged one")

    return in_nursery


def serve(library: str, own_modules: set[str]) -> None:
    """The nursery's side. Each child is orphaned at once, and so becomes the supervisor's."""
    kernel.refuse_inspection()
    simulator = ctypes.PyDLL(library, os.RTLD_GLOBAL)
    supervisor, orders = os.getppid(), socket.socket(fileno=0)
    gc.freeze()
    while (received := socket.recv_fds(orders, _LONGEST_ORDER, 2))[0]:
        (cell, argv, env), descriptors = pickle.loads(received[0]), received[1]
        reading, writing = os.pipe()
        if not (go_between := os.fork()):
            if pid := os.fork():
                os.write(writing, b"%d" % pid)
                os._exit(0)
            while os.getppid() != supervisor:
                os.sched_yield()
            enter(functools.partial(_simulate, simulator, argv, env, own_modules), cell, *descriptors)
        for each in (writing, *descriptors):
            os.close(each)
        os.waitpid(go_between, 0)
        orders.send(os.read(reading, 32))
        os.close(reading)


def _simulate(
    simulator: ctypes.PyDLL, argv: Sequence[str], env: dict[str, str], own_modules: set[str]
) -> None:
    for name in sys.modules.keys() - own_modules:
        del sys.modules[name]
    os.environ.clear()
    # The first of these is libpython, which this process already is.
    os.environ.update(env, GPI_USERS=env["GPI_USERS"].partition(";")[2])
    simulator.simulate(len(argv), (ctypes.c_char_p * (len(argv) + 1))(*map(os.fsencode, argv)))
