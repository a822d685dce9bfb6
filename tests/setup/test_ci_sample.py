"""Which instances CI validates."""

import runpy
import shutil

import pytest

from simbench.core.model import InputError
from support import REPO, copy_examples, replace_in, run_program

chosen = runpy.run_path(str(REPO / ".ci/sample.py"))["chosen"]
FIFO, UART = "example-fifo", "example-uart-rx"


def commit(root, *touched):
    for name in touched:
        with (root / name).open("a") as file:
            file.write("\n")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["add", "-A"], ["commit", "--allow-empty", "-m", "Change"], ["rev-parse", "HEAD"]):
        done = run_program([*git, *command], root)
        assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def release(root):
    folder = root / "tests/release" / commit(root)[:7]
    folder.mkdir(parents=True)
    commit(root, folder / "surface.json")


@pytest.fixture
def root(tmp_path):
    copy_examples(tmp_path)
    (tmp_path / "testbenches/cell.sv").touch()
    (tmp_path / "testbenches/examples/helper.py").touch()
    replace_in(tmp_path / "designs" / UART / "instance.toml", "\ntop =", '\nsupport = ["cell.sv"]\ntop =')
    replace_in(tmp_path / "testbenches/examples/fifo.py", "import random", "import helper, random")
    run_program(["git", "init"], tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("touched", "expected"),
    [
        ("README.md", []),
        (f"designs/{FIFO}/evidence.toml", [FIFO]),
        ("testbenches/examples/fifo.py", [FIFO]),
        ("testbenches/examples/helper.py", [FIFO]),
        ("testbenches/cell.sv", [UART]),
    ],
)
def test_an_instance_changes_with_every_file_that_it_uses(root, touched, expected):
    release(root)
    commit(root, touched)
    commit(root)  # several commits may arrive together
    assert chosen(root, None, sample=0) == expected


def test_the_base_is_the_one_named_or_else_the_newest_release(root):
    first = commit(root)
    assert chosen(root, None, sample=0) == [FIFO, UART]
    release(root)
    commit(root, "testbenches/cell.sv")
    release(root)
    assert chosen(root, None, sample=0) == []
    assert chosen(root, first, sample=0) == [UART]
    with pytest.raises(InputError, match="no commit 'nowhere'"):
        chosen(root, "nowhere")


def test_the_commit_chooses_the_sample(root):
    for number in range(30):
        shutil.copytree(root / "designs" / FIFO, root / f"designs/copy-{number}")
    release(root)
    commit(root, "testbenches/cell.sv")
    first = chosen(root, None, sample=10)
    assert len(first) == 11 and UART in first and chosen(root, None, sample=10) == first
    commit(root)
    assert chosen(root, None, sample=10) != first
    commit(root, "testbenches/examples/fifo.py")
    assert len(chosen(root, None, sample=0, most=5)) == 5
