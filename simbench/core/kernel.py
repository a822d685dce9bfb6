"""The Linux calls that confine a process, which Python does not wrap."""

import ctypes
import os
import signal
import struct
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)

_SET_PDEATHSIG, _SET_DUMPABLE, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 4, 36, 38
_CAPABILITY_VERSION = 0x20080522
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_BIND_AND_CONNECT_TCP = _ABSTRACT_SOCKETS_AND_SIGNALS = 0b11


def _prctl(option: int, value: int) -> None:
    _libc.prctl(option, *(ctypes.c_ulong(each) for each in (value, 0, 0, 0)))


def become_supervisor() -> None:
    """Inherit every orphaned descendant, and let none of them read or write this process."""
    _prctl(_SET_CHILD_SUBREAPER, 1)
    refuse_inspection()


def refuse_inspection() -> None:
    _prctl(_SET_DUMPABLE, 0)


def die_with_parent() -> None:
    _prctl(_SET_PDEATHSIG, signal.SIGKILL)


def landlock_version() -> int:
    """0 where the kernel has no Landlock."""
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)))


def confine_to(folder: Path) -> None:
    """Deny writes outside `folder`, TCP, and signals to other processes, as far as the kernel can."""
    _prctl(_SET_NO_NEW_PRIVS, 1)
    # With its capabilities, root could read the environment of any process in spite of Landlock.
    _libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))
    version = landlock_version()
    if not version:
        return
    truncate = _TRUNCATE * (version >= 3)
    writes = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER * (version >= 2) | truncate
    denied = struct.pack(
        "QQQ", writes, _BIND_AND_CONNECT_TCP * (version >= 4), _ABSTRACT_SOCKETS_AND_SIGNALS * (version >= 6)
    )
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, denied, ctypes.c_size_t(len(denied)), 0))
    for path, allowed in ((folder, writes), (Path(os.devnull), _WRITE_FILE | truncate)):
        beneath = os.open(path, os.O_PATH)
        _checked(_libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, beneath), 0))
        os.close(beneath)
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
