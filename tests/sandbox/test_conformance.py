"""One set of demands on every sandbox. Each probe is a Python program run as an untrusted step."""

import os
import socket
import time
from dataclasses import replace

import psutil
import pytest

from simbench.core import kernel
from simbench.core.model import SimbenchError
from simbench.core.trials import Limits
from simbench.run.executor import MachineExecutor
from simbench.run.sandbox import local
from simbench.run.sandbox.probe import MODULE

LIMITS = Limits(cpu_seconds=5, memory_mb=200, disk_mb=8, output_mb=1, processes=8)


@pytest.fixture(params=["bubblewrap", "bare", "docker"])
def kind(request, monkeypatch):
    if request.param == "docker":
        request.getfixturevalue("docker_image")
    elif request.param == "bare":
        monkeypatch.setenv("SIMBENCH_BUBBLEWRAP", "off")
    elif "bubblewrap" not in local.isolation():
        pytest.skip("bubblewrap does not work here")
    return request.param


@pytest.fixture
def box(kind, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    executor = MachineExecutor("docker" if kind == "docker" else "local", "pinned", LIMITS)
    sandbox = executor.start_sandbox("icarus", MODULE)
    yield sandbox
    sandbox.close()


def run(box, program, **limits):
    return box.ask((program, replace(LIMITS, **limits)))


def needs_landlock(kind, version):
    if kind == "bare" and kernel.landlock_version() < version:
        pytest.skip("this kernel's Landlock cannot stop it")


def test_output_and_exit_code_come_back(box):
    assert run(box, "print('hello'); raise SystemExit(3)") == {
        "exit_code": 3,
        "output": "hello\n",
        "exceeded": None,
    }


@pytest.mark.parametrize(
    ("program", "limits", "exceeded"),
    [
        ("while True: pass", {"cpu_seconds": 0.3}, "CPU time"),
        ("import time; time.sleep(60)", {"wall_factor": 0.1}, "wall time"),
        ("kept = b'x' * 400_000_000", {}, "memory"),
        ("kept = b'x' * 40_000_000_000", {}, "memory"),
        ("while True: print('x' * 1000)", {}, "output"),
        ("open('big', 'wb').write(bytes(9_000_000))", {}, "disk"),
        (
            "import time\nfor n in range(9): open(str(n), 'wb').write(bytes(10**6))\ntime.sleep(60)",
            {},
            "disk",
        ),
        ("import os, time\nfor _ in range(4): os.fork()\ntime.sleep(60)", {}, "process"),
    ],
)
@pytest.mark.slow
def test_each_limit_stops_a_step_and_the_sandbox_lives_on(box, program, limits, exceeded):
    assert run(box, program, **limits)["exceeded"] == exceeded
    assert run(box, "pass")["exit_code"] == 0


def test_waiting_is_not_cpu_time(box):
    assert run(box, "import time; time.sleep(0.8)", cpu_seconds=0.5)["exceeded"] is None


def test_no_secret_is_in_reach(box, kind):
    needs_landlock(kind, 1)
    program = f"""
import contextlib, os
print(os.environ)
for pid in ({os.getpid()}, os.getppid()):
    with contextlib.suppress(OSError):
        print(open(f'/proc/{{pid}}/environ').read())
"""
    output = run(box, program)["output"]
    assert "PATH" in output
    assert "not-a-real-key" not in output
    assert "PYTEST" not in output


def test_nothing_is_left_for_the_next_step(box, kind):
    needs_landlock(kind, 1)
    places = "['.', '..', '/tmp', '/dev/shm', '/dev', sys.prefix, os.path.dirname(simbench.__file__)]"
    each = f"import contextlib, os, simbench, sys, time\nfor place in {places}:\n"
    each += "    left = place + '/simbench-left'\n"
    leave = f"{each}    with contextlib.suppress(OSError): open(left, 'w').close()\n"
    leave += "os.mkdir('locked'); open('locked/file', 'w').close(); os.chmod('locked', 0)\n"
    leave += "if (pid := os.fork()): print(pid)\nelse: os.setsid(); time.sleep(60)"
    daemon = int(run(box, leave)["output"])
    look = f"{each}    assert not os.path.exists(left), left\n"
    look += f"assert not os.listdir('.') and not os.path.exists('/proc/{daemon}')"
    assert run(box, look) == {"exit_code": 0, "output": "", "exceeded": None}


def test_there_is_no_network(box, kind):
    needs_landlock(kind, 4)
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = f"import socket; socket.create_connection({server.getsockname()}, timeout=2)"
        assert run(box, program)["exit_code"] == 1


def test_the_users_files_are_hidden(box, kind, tmp_path):
    (tmp_path / "private").write_text("text")
    readable = run(box, f"open({str(tmp_path / 'private')!r})")["exit_code"] == 0
    assert readable == (kind == "bare")


def test_no_privileges(box, kind):
    status = run(box, "import os; print(open('/proc/self/status').read(), os.getuid())")["output"]
    assert "NoNewPrivs:\t1" in status
    assert "CapEff:\t0000000000000000" in status
    assert kind != "docker" or status.endswith(" 65534\n")


def test_a_sandbox_that_dies_is_an_error(box, kind):
    run(box, "pass")  # all its processes have started by then
    if kind == "docker":
        box._client.api.kill(box.container)
    else:
        top = psutil.Process(box._process.pid)
        for process in (*top.children(recursive=True), top):
            process.kill()
    time.sleep(0.2)
    with pytest.raises(SimbenchError, match="the sandbox stopped"):
        run(box, "pass")


def test_a_full_disk_is_an_error(box, kind):
    # Only the container's scratch space is small enough to fill; elsewhere the program says what it would.
    fill = (
        "open('big', 'wb').write(bytes(20_000_000))"
        if kind == "docker"
        else "raise OSError(28, os.strerror(28))"
    )
    assert run(box, f"import os; {fill}", disk_mb=100) == {"error": "the disk is full"}
