"""Installed from a built wheel or a git URL, simbench scores the bundled instances from any folder."""

import os
import sys
import sysconfig

import pytest

from support import REPO, read_jsonl, run_program


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_simbench_brings_its_suite(tmp_path, source):
    def succeed(*argv):
        done = run_program(argv, tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    if source == "wheel":
        succeed(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", REPO)
        (wanted,) = tmp_path.glob("*.whl")
    elif (REPO / ".git").exists():
        wanted = f"git+{REPO.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    venv = tmp_path / "new venv"
    succeed(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin/python"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", wanted)
    # The dependencies are borrowed, which saves a minute; a .pth file does not bring in the checkout.
    (site,) = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib") + os.linesep)
    assert succeed(python, "-c", "import simbench; print(simbench.load_suite().root)").startswith(str(venv))
    succeed(
        python, "-m", "pytest", "--patches", "reference", "-k", "example-fifo or serv-x0", "--simbench-fresh"
    )
    assert [row["resolved"] for row in read_jsonl(tmp_path / "simbench-out/results.jsonl")] == [True, True]
