"""Runs one untrusted step under limits. This is the same code in every sandbox."""

import contextlib
import math
import os
import re
import resource
import select
import shutil
import signal
import socket
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn, TypeAlias

import psutil

from simbench.core import kernel
from simbench.core.model import SimbenchError
from simbench.core.trials import Limits

# A step answers on this descriptor. It is a socket because, unlike a pipe, a socket cannot be opened by name.
CHANNEL = 3

Exceeded: TypeAlias = Literal["CPU time", "wall time", "memory", "disk", "output", "process"]

_MB = 2**20
_POLL_SECONDS = 0.25
_CANNOT_START = 125
_OUT_OF_MEMORY = re.compile(rb"bad_alloc|MemoryError|out of memory|memory exhausted|Cannot allocate memory")


@dataclass(frozen=True)
class Finished:
    exit_code: int  # negative for a signal
    output: str
    answer: bytes  # what came over the channel
    exceeded: Exceeded | None


@dataclass(frozen=True)
class Cell:
    """Where a step runs, and what it may use."""

    scratch: Path  # the only place where it can write
    cwd: Path
    cpu_seconds: float
    limits: Limits


# Given the descriptors for output and for the channel, it starts a child of this process that calls `enter`.
Start: TypeAlias = Callable[[Cell, int, int], int]

# Children that run only simbench's own code, and outlive a step.
RESIDENTS: set[int] = set()


def forked(action: Callable[[], None]) -> Start:
    return lambda cell, output, channel: os.fork() or enter(action, cell, output, channel)


def command(argv: Sequence[str], env: Mapping[str, str], *, answers: bool = False) -> Callable[[], None]:
    """A step that is a program. With `answers`, its standard output is the answer."""

    def execute() -> None:
        if answers:
            os.dup2(CHANNEL, 1)
        os.execvpe(argv[0], list(argv), dict(env))

    return execute


def run_step(start: Start, cell: Cell, prompt: bytes = b"") -> Finished:
    """Run a child to its end, and leave no process behind."""
    scratch, cpu_seconds, limits = cell.scratch, cell.cpu_seconds, cell.limits
    output, child_output = socket.socketpair()
    channel, child_channel = socket.socketpair()
    with output, channel:
        with child_output, child_channel:
            channel.sendall(prompt)
            pid = start(cell, child_output.fileno(), child_channel.fileno())
        received = {output: bytearray(), channel: bytearray()}
        try:
            exceeded = _watch(pid, received, scratch, cpu_seconds, limits)
        finally:
            status, usage = _end_all(pid)
    exit_code = os.waitstatus_to_exitcode(status)
    text = bytes(received[output])
    if exit_code == -signal.SIGXCPU or usage.ru_utime + usage.ru_stime > cpu_seconds:
        exceeded = exceeded or "CPU time"
    elif usage.ru_maxrss * 1024 > limits.memory_mb * _MB or (
        exit_code and _OUT_OF_MEMORY.search(text[-2000:])
    ):
        exceeded = exceeded or "memory"
    elif exit_code == -signal.SIGXFSZ or (exit_code and _size_of(scratch) >= limits.disk_mb * _MB):
        exceeded = exceeded or "disk"
    if not exceeded:
        _require_healthy_machine(exit_code, text, scratch)
    return Finished(exit_code, text.decode(errors="replace"), bytes(received[channel]), exceeded)


def _require_healthy_machine(exit_code: int, output: bytes, scratch: Path) -> None:
    """What the machine did to a step must not be blamed on the design."""
    if shutil.disk_usage(scratch).free < _MB or (exit_code and b"No space left on device" in output):
        raise SimbenchError("the disk is full")
    if -exit_code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        raise SimbenchError(f"a step was ended from outside by {signal.Signals(-exit_code).name}")
    if exit_code and re.search(rb"(Killed|Terminated) signal terminated program", output):
        raise SimbenchError("the C++ compiler was ended from outside")
    if exit_code == _CANNOT_START and output.rstrip().endswith(b"(simbench)"):
        raise SimbenchError(output.decode(errors="replace").splitlines()[-1].removesuffix(" (simbench)"))


def enter(action: Callable[[], None], cell: Cell, output: int, channel: int) -> NoReturn:
    """Confine this process, and do nothing but `action`."""
    limits = cell.limits
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(channel, CHANNEL)
        os.closerange(CHANNEL + 1, 256)
        os.setsid()
        os.chdir(cell.cwd)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        # These hold even if the supervisor dies; while it lives, it stops a step sooner.
        for kind, most, slack in (
            # At the hard limit the signal is SIGKILL, which would look like the machine's doing.
            (resource.RLIMIT_CPU, math.ceil(cell.cpu_seconds) + 2, 10),
            (resource.RLIMIT_DATA, (2 * limits.memory_mb + 1024) * _MB, 0),
            (resource.RLIMIT_FSIZE, limits.disk_mb * _MB, 0),
            (resource.RLIMIT_CORE, 0, 0),
        ):
            with contextlib.suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (most, most + slack))
        kernel.die_with_parent()
        kernel.confine_to(cell.scratch)
        action()
        os._exit(0)
    except MemoryError:
        os.write(2, b"out of memory\n")
    except BaseException as error:
        os.write(2, f"{traceback.format_exc()}\n{error!r} (simbench)\n".encode(errors="replace"))
    finally:
        os._exit(_CANNOT_START)


def _watch(
    pid: int, received: dict[socket.socket, bytearray], scratch: Path, cpu_seconds: float, limits: Limits
) -> Exceeded | None:
    """Collect the child's output until it exits or exceeds a limit."""
    streams = list(received)
    started = time.monotonic()
    next_poll = started + _POLL_SECONDS
    exited = False
    while True:
        wait = 0 if exited else _POLL_SECONDS if streams else 0.0005
        ready = select.select([0, *(stream.fileno() for stream in streams)], [], [], wait)[0]
        if 0 in ready:  # whoever sent the job sends nothing more until it is answered, so they are gone
            raise SystemExit
        for stream in [each for each in streams if each.fileno() in ready]:
            try:
                chunk = stream.recv(_MB)
            except ConnectionResetError:  # the child left its prompt unread
                chunk = b""
            received[stream] += chunk
            if not chunk:
                streams.remove(stream)
        if sum(map(len, received.values())) > limits.output_mb * _MB:
            return "output"
        if exited and not ready:
            return None
        exited = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        if time.monotonic() > next_poll:
            if exceeded := _measure(scratch, cpu_seconds, limits):
                return exceeded
            if time.monotonic() > started + cpu_seconds * limits.wall_factor:
                return "wall time"
            next_poll = time.monotonic() + _POLL_SECONDS


def _measure(scratch: Path, cpu_seconds: float, limits: Limits) -> Exceeded | None:
    descendants = _descendants()
    cpu = memory = 0.0
    for process in descendants:
        with contextlib.suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    if len(descendants) > limits.processes:
        return "process"
    if memory > limits.memory_mb * _MB:
        return "memory"
    if _size_of(scratch) >= limits.disk_mb * _MB:
        return "disk"
    return "CPU time" if cpu > cpu_seconds else None


def _descendants() -> list[psutil.Process]:
    # psutil reads every process on the machine, and mostly there is none to find.
    with contextlib.suppress(OSError):
        if RESIDENTS.issuperset(map(int, Path("/proc/thread-self/children").read_text().split())):
            return []
    return [each for each in psutil.Process().children(recursive=True) if each.pid not in RESIDENTS]


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                size += max(4096, Path(parent, name).lstat().st_size)
    return size


def _end_all(pid: int) -> tuple[int, resource.struct_rusage]:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
        os.killpg(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    # Processes that left the group are this one's children now.
    while strays := _descendants():
        for stray in strays:
            with contextlib.suppress(psutil.Error, ChildProcessError):
                stray.kill()
                os.waitpid(stray.pid, os.WNOHANG)
    return status, usage
