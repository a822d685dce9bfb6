"""Wheel origins, against wheels that the tests make and serve to pip from a folder."""

import hashlib
import shutil
import zipfile

import pytest

import simbench
from acceptance import FIFO, FILES, FIX
from simbench.scoring.candidate import fixed_design
from support import replace_in, run_pytest, run_simbench

FIXED = {
    "rtl/fifo.sv": FILES["rtl/fifo.sv"].replace("// A first", "// Unrelated: a first"),
    "rtl/fifo_defs.svh": FILES["rtl/fifo_defs.svh"]
    .replace(" - 1", "")
    .replace("`endif", "`endif // unrelated"),
}


def release(folder, version, files):
    path = folder / f"own_rtl-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(f"own_rtl/{name}", text)
        wheel.writestr("own_rtl/__init__.py", "raise SystemExit('imported')")
        info = f"own_rtl-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: own-rtl\nVersion: {version}\nRequires-Python: >=4\n"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return f'{{ version = "{version}", sha256 = "{hashlib.sha256(path.read_bytes()).hexdigest()}" }}'


@pytest.fixture
def index(examples, tmp_path, no_stored_verdicts, monkeypatch):
    (no_stored_verdicts / "sources").unlink()
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    shutil.rmtree(examples / "designs" / FIFO / "rtl")
    with (examples / "designs" / FIFO / "instance.toml").open("a") as manifest:
        manifest.write(
            f'[origin]\nkind = "wheel"\npackage = "own-rtl"\nroot = "own_rtl"\n'
            f"buggy = {release(folder, '1', FILES)}\nfixed = {release(folder, '2', FIXED)}\n"
            'files = ["rtl/fifo_defs.svh"]\nhunks = { "rtl/fifo_defs.svh" = [5] }\n'
        )
    return folder


def evaluate(examples):
    return simbench.evaluate(simbench.load_suite(examples)[FIFO], FIX, sandbox="local")


def unpacked(cache):
    return [each.name[:9] for each in sorted((cache / "sources").iterdir()) if each.is_dir()]


def test_only_what_is_needed_is_fetched_and_only_once(examples, index, no_stored_verdicts):
    assert evaluate(examples).resolved
    assert unpacked(no_stored_verdicts) == ["own-rtl-1"]
    reference = fixed_design(simbench.load_suite(examples)[FIFO])
    assert reference.files == FILES | {"rtl/fifo_defs.svh": FILES["rtl/fifo_defs.svh"].replace(" - 1", "")}
    shutil.rmtree(index)
    assert evaluate(examples).resolved


@pytest.mark.parametrize("fault", ["cannot download own-rtl==1", "but the instance pins"])
def test_a_bad_download_is_an_error_and_leaves_nothing(examples, index, no_stored_verdicts, fault):
    (index / "own_rtl-1-py3-none-any.whl").unlink()
    if "pins" in fault:
        release(index, "1", FIXED)
    result = evaluate(examples)
    assert result.verdict == "error" and fault in result.detail
    assert unpacked(no_stored_verdicts) == []


def manifest_of(examples):
    return examples / "designs" / FIFO / "instance.toml"


def test_a_file_may_lie_elsewhere_in_the_fixed_release(examples, index):
    before = release(index, "2", FIXED)
    after = release(index, "2", {path.replace("rtl/", "new/"): text for path, text in FIXED.items()})
    moved = '\nmoved = { "rtl/fifo_defs.svh" = "own_rtl/new/fifo_defs.svh" }'
    replace_in(manifest_of(examples), before, after + moved)
    assert " - 1" not in fixed_design(simbench.load_suite(examples)[FIFO]).files["rtl/fifo_defs.svh"]
    replace_in(manifest_of(examples), "own_rtl/new", "own_rtl/lost")
    with pytest.raises(simbench.SimbenchError, match=r"origin\.moved: the fixed wheel has no own_rtl/lost"):
        fixed_design(simbench.load_suite(examples)[FIFO])


def test_a_design_may_draw_on_another_wheel(examples, index):
    library = release(index, "3", {"cells/buffer.sv": "module buffer; endmodule\n"})[1:-1].replace(", ", "\n")
    replace_in(manifest_of(examples), '"rtl/fifo.sv"', '"rtl/fifo.sv", "lib/buffer.sv"')
    with manifest_of(examples).open("a") as manifest:
        manifest.write(f'[origin.libraries.lib]\npackage = "own-rtl"\nroot = "own_rtl/cells"\n{library}\n')
    assert simbench.load_suite(examples)[FIFO].design.files["lib/buffer.sv"].startswith("module buffer")
    assert evaluate(examples).resolved


@pytest.mark.slow
def test_a_written_reference_is_labelled_wherever_it_shows(examples, index):
    edit = '{ file = "rtl/fifo_defs.svh", start = 5, end = 5, text = "TEXT" }'
    line = FIXED["rtl/fifo_defs.svh"].split("\n")[4]
    fix = f'\ufeffauthor = "model-written"\r\nedits = [{edit.replace("TEXT", line)}]\r\n'
    (examples / "designs" / FIFO / "fix.toml").write_text(fix)
    assert "and so does fix.toml" in run_simbench(examples, "show", FIFO).stderr
    manifest_of(examples).write_text(manifest_of(examples).read_text().partition("\nfixed = ")[0])
    replace_in(manifest_of(examples), "example = true\n", "")
    done = run_pytest(examples, "--patches", "reference", "-k", FIFO, "--simbench-sandbox", "local")
    assert (
        done.returncode == 0 and "1 of the selected instances have a model-written reference" in done.stdout
    )
    assert "(model-written fix)" in run_simbench(examples, "list").stdout
    assert "is model-written" in run_simbench(examples, "show", FIFO, "--fix").stderr
    assert '"reference_author": "model-written"' in run_simbench(examples, "prompts", FIFO).stdout
    run_simbench(examples, "report")
    assert "By author of the reference" in (examples / "simbench-report/report.md").read_text()


@pytest.mark.slow
def test_fetch_leaves_nothing_to_download(examples, index, no_stored_verdicts):
    assert "has all that 1 instances need" in run_simbench(examples, "fetch", FIFO).stdout
    assert unpacked(no_stored_verdicts) == ["own-rtl-1", "own-rtl-2"]
    shutil.rmtree(index)
    assert run_pytest(examples, "--patches", "reference", "--simbench-sandbox", "local").returncode == 0
