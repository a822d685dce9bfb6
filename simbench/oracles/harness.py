"""Runs inside the simulator: starts cocotb and reports each test over the supervisor's channel.

It is imported for every simulation, so it imports as little as it can.
"""

import gc
import json
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

_CHANNEL = 3

# No design can cause these through its ports.
_TESTBENCH_FAULTS = (NameError, ImportError, AttributeError, TypeError, OSError, NotImplementedError)

# What cocotb 2 says to the idioms that it dropped.
_COCOTB_1 = (
    r"module 'cocotb[\w.]*' has no attribute|No module named 'cocotb\.|cannot import name .* from 'cocotb[.']"
    r"|unsupported operand type.*'Logic(Array)?'|not supported between .*'(Logic\w*|IntegerObject)'"
    r"|'Logic(Array)?' object has no attribute '(integer|signed_integer|binstr|buff|value|n_bits|get_\w+)'"
)


def start() -> None:
    # This runs before any of the design's code, which therefore never sees the token.
    with open(_CHANNEL, "rb", closefd=False) as channel:
        orders = json.loads(channel.readline())
    os.set_inheritable(_CHANNEL, False)
    reporter = _Reporter(orders["token"], orders["testbenches"])
    try:
        _run_regression(orders, reporter)
    except BaseException as error:
        reporter.send(fault=reporter.describe(error))
        raise


def import_cocotb(version: str, *, lean: bool) -> None:
    gc.disable()  # nothing that start-up creates is garbage
    stand_ins = _stand_ins(version) if lean else {}
    stand_ins = {name: module for name, module in stand_ins.items() if name not in sys.modules}
    sys.modules.update(stand_ins)
    for name in ("_init", "regression", "clock", "triggers"):
        __import__(f"cocotb.{name}")
    for name in stand_ins:
        del sys.modules[name]


def _run_regression(orders: dict[str, Any], reporter: "_Reporter") -> None:
    import_cocotb(orders["cocotb"], lean=orders["lean"])
    import cocotb._init
    import cocotb._shutdown
    import cocotb.logging
    import cocotb.regression

    cocotb.logging._configure()
    cocotb._init.init_package_from_simulation()
    _require_parameters(cocotb.top, orders["parameters"])
    manager = cocotb.regression._manager_inst = cocotb.regression.RegressionManager()
    manager.xunit = reporter  # type: ignore[assignment]
    if orders["rewrite_assertions"]:
        manager.setup_pytest_assertion_rewriting()
    _discover(manager, orders)
    gc.freeze()
    gc.enable()
    queue = manager._test_queue
    queue[:] = sorted((test for test in queue if _is_wanted(test.name, orders)), key=lambda test: test.stage)
    reporter.send(plan=[test.name for test in queue])
    del queue[: orders["first"]]
    manager.start_regression()
    cocotb._shutdown.register(manager._on_sim_end)


def _require_parameters(top: Any, wanted: dict[str, str]) -> None:
    """Icarus answers a value that it cannot read by simulating the default."""
    for name, bits in wanted.items():
        seen = str(getattr(top._get(name), "value", ""))
        shared = min(len(seen), len(bits))
        if seen and not seen.strip("01") and seen[-shared:] != bits[-shared:]:
            raise ValueError(f"the simulator set the parameter {name} to {int(seen, 2)}, not {int(bits, 2)}")


def _discover(manager: Any, orders: dict[str, Any]) -> None:
    """Where a later file repeats a test's name, that test is called `<file>.<name>`."""
    files = [each.removesuffix(".py").rpartition("/") for each in orders["files"]]
    _make_importable(orders["testbenches"], [*(folder for folder, _, _ in files), *orders["python_path"]])
    for folder, _, stem in files:
        earlier = list(manager._test_queue)
        manager.discover_tests(f"{folder.replace('/', '.')}.{stem}" if folder and "." not in folder else stem)
        taken = {test.name for test in earlier}
        for test in manager._test_queue[len(earlier) :]:
            if test.name in taken:
                test.name = f"{stem.removeprefix('cocotb_')}.{test.name}"


def _is_wanted(name: str, orders: dict[str, Any]) -> bool:
    """A parametrised test's bare name stands for all its cases."""
    names = {name, name.partition("/")[0]}
    if orders["tests"]:
        return bool(names.intersection(orders["tests"]))
    from fnmatch import fnmatchcase

    def fits(patterns: list[str]) -> bool:
        return any(each == pattern or fnmatchcase(each, pattern) for each in names for pattern in patterns)

    return fits(orders["chosen"] or ["*"]) and not fits(orders["left_out"])


def _make_importable(root: str, folders: list[str]) -> None:
    sys.path[:0] = [root, *(f"{root}/{each}" for each in folders)]
    # A folder with no __init__.py would otherwise lose to any module of its name, anywhere on the path.
    for entry in os.scandir(root):
        if entry.is_dir() and "__init__.py" not in os.listdir(entry.path):  # noqa: PTH208
            package = ModuleType(entry.name)
            package.__path__ = [entry.path]
            sys.modules.setdefault(entry.name, package)


def _stand_ins(cocotb_version: str) -> dict[str, ModuleType]:
    """Two thirds of cocotb's start-up is importing these, which this testbench does not use."""

    def module(name: str, **members: object) -> ModuleType:
        stand_in = ModuleType(name)
        vars(stand_in).update(members)
        return stand_in

    def never_raised() -> SimpleNamespace:
        return SimpleNamespace(Exception=type("Unused", (BaseException,), {}))

    modules = [
        module("pytest", raises=never_raised(), skip=never_raised(), xfail=never_raised()),
        module(
            "asyncio",
            CancelledError=type("CancelledError", (BaseException,), {}),
            InvalidStateError=type("InvalidStateError", (Exception,), {}),
        ),
        module("cocotb._xunit_reporter", Status=str, XUnitReporter=SimpleNamespace),
        module("cocotb._version", __version__=cocotb_version),
    ]
    return {each.__name__: each for each in modules}


class _Reporter:
    """Takes the place of cocotb's results file."""

    def __init__(self, token: str, testbenches: str) -> None:
        import ctypes

        self._token = token
        self._testbenches = testbenches
        self._libc = ctypes.CDLL(None)

    def send(self, **event: object) -> None:
        os.write(_CHANNEL, f"{self._token} {json.dumps(event)}\n".encode())

    def add_testcase(self, *, name: str, status: str, reason: object = None, **details: Any) -> None:
        # The token in the output tells which test was running when the design reported an error.
        self._libc.fflush(None)
        sys.stdout.flush()
        os.write(1, self._token.encode())
        while isinstance(reason, BaseExceptionGroup):
            reason = reason.exceptions[0]
        # cocotb's timeout is an OSError too, and a design that hangs causes it.
        if isinstance(reason, _TESTBENCH_FAULTS) and not isinstance(reason, TimeoutError):
            status = "error"
        message = self.describe(reason) if isinstance(reason, BaseException) else str(reason or "")
        at_ns = details["extra_properties"].get("sim_time_stop")
        raised = isinstance(reason, BaseException) and not isinstance(reason, AssertionError)
        self.send(
            test=name,
            status=status,
            message=message[:1000],
            at_ns=at_ns,
            raised=raised,
            cpu_seconds=sum(os.times()[:2]),
        )

    def normalize_path(self, path: str) -> str:
        return path

    def write(self, _: str) -> None:
        self.send(done=True)

    def describe(self, error: BaseException) -> str:
        """The failing check: its place in the testbench and its message."""
        import linecache
        import re
        import traceback

        text = str(error) if isinstance(error, AssertionError) else f"{type(error).__name__}: {error}"
        if isinstance(error, _TESTBENCH_FAULTS) and re.search(_COCOTB_1, text):
            text += " (this looks written for cocotb 1.x, and simbench runs cocotb 2)"
        frames = [
            (frame, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename.startswith(self._testbenches)
            and not frame.f_locals.get("__tracebackhide__")
        ]
        if not frames:
            return text
        frame, line = frames[-1]
        if not text:
            source = linecache.getline(frame.f_code.co_filename, line).strip()
            named = {name: frame.f_locals.get(name) for name in re.findall(r"\w+", source)}
            values = [
                f"{name}={value!r}" for name, value in named.items() if isinstance(value, int | str | list)
            ]
            text = source + (f" with {', '.join(values)}" if values else "")
        return f"{frame.f_code.co_filename.removeprefix(self._testbenches).lstrip('/')}:{line}: {text}"
