"""The plugin's options, from the command line or from the project's pyproject.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest


@dataclass(frozen=True)
class _Option:
    help: str
    kind: type = str
    choices: tuple[str, ...] = ()
    metavar: str | None = None


_OPTIONS = {
    "suite": _Option("a folder with designs/ and testbenches/ (default: this one, or the installed)", Path),
    "out": _Option("where results go (default: simbench-out)", Path),
    "sim": _Option("simulator (default: each instance's first)", choices=("icarus", "verilator")),
    "sandbox": _Option("where untrusted code runs (default: auto)", choices=("auto", "docker", "local")),
    "toolchain": _Option("the pinned simulators (default), or those on PATH", choices=("pinned", "path")),
    "build": _Option("the tuned build (default), or plain cocotb-test's", choices=("tuned", "plain")),
    "fresh": _Option("reuse no stored verdict", bool),
    "no_repair": _Option("refuse patches that need a cosmetic repair", bool),
    "waves": _Option("save a VCD waveform of each failing simulation", bool),
    "cpu_seconds": _Option("CPU time limit of one simulation (default: 60)", float, metavar="SECONDS"),
    "seeds": _Option("validate with this many more seeds", int, metavar="N"),
    "baseline": _Option("an earlier results.jsonl: fail only for verdicts that changed", Path),
    "judge": _Option("judge what cannot be simulated with this model", metavar="MODEL"),
    "judge_all": _Option("judge simulated patches too", bool),
    "cluster": _Option("run jobs on this Dask scheduler", metavar="ADDRESS"),
}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("simbench", "scoring fixes to hardware bugs by simulation")
    group.addoption(
        "--patches",
        dest="simbench_patches",
        metavar="FILE",
        help="score these predictions: JSON Lines, JSON, a .diff, a folder of them, or 'reference'",
    )
    for name, option in _OPTIONS.items():
        metavar = "|".join(option.choices) or option.metavar or "PATH"
        how: dict[str, Any] = {"action": "store_true"} if option.kind is bool else {"metavar": metavar}
        group.addoption(f"--simbench-{name.replace('_', '-')}", default=None, help=option.help, **how)
        parser.addini(f"simbench_{name}", option.help, _INI_TYPES.get(option.kind), default=None)


_INI_TYPES: dict[type, Any] = {bool: "bool", int: "int", float: "float"}


def read_options(config: pytest.Config) -> dict[str, Any]:
    """Each option's checked value, or None."""
    here = config.invocation_params.dir
    project, written = _project_settings(here)
    options = {}
    for name, option in _OPTIONS.items():
        sources = (
            (config.getoption(f"simbench_{name}"), here, f"--simbench-{name.replace('_', '-')}"),
            (written.get(name), project.parent, f"{project}: {name}"),
            (_ini_value(config, name), config.inipath.parent if config.inipath else here, f"simbench_{name}"),
        )
        options[name] = next((_checked(option, *source) for source in sources if source[0] is not None), None)
    return options


def _ini_value(config: pytest.Config, name: str) -> object:
    # A predictions file in another project makes pytest read that project's settings.
    if config.inipath and not config.invocation_params.dir.is_relative_to(config.inipath.parent):
        return None
    try:
        return config.getini(f"simbench_{name}")
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"simbench_{name}: {error}") from None


def _project_settings(here: Path) -> tuple[Path, dict[str, Any]]:
    """From the nearest pyproject.toml, not pytest's rootdir, which a path after --patches can move."""
    candidates = [folder / "pyproject.toml" for folder in (here, *here.parents)]
    project = next((path for path in candidates if path.is_file()), None)
    if project is None:
        return candidates[0], {}
    try:
        tools = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("tool", {})
    except ValueError as error:
        raise pytest.UsageError(f"{project}: {error}") from None
    for_pytest = tools.get("pytest", {}).get("ini_options") or tools.get("pytest", {})
    prefixed = {
        key[9:]: value for key, value in for_pytest.items() if key.startswith(("simbench_", "simbench-"))
    }
    written = {key.replace("-", "_"): value for key, value in (prefixed | tools.get("simbench", {})).items()}
    for key in written.keys() - _OPTIONS.keys():
        raise pytest.UsageError(f"{project}: {key!r} is not one of simbench's options: {', '.join(_OPTIONS)}")
    return project, written


def _checked(option: _Option, value: object, base: Path, where: str) -> object:
    text = str(value).strip()
    if option.kind is Path:
        return base / Path(text).expanduser()
    if choices := ("true", "false") if option.kind is bool else option.choices:
        if text.lower() not in choices:
            raise pytest.UsageError(f"{where}: {text!r} is not one of {', '.join(choices)}")
        return text.lower() == "true" if option.kind is bool else text.lower()
    if option.kind is str:
        return text
    try:
        number = option.kind(text)
    except ValueError:
        number = -1
    if not (0 <= number < 1e9) or (option.kind is float and not number):
        raise pytest.UsageError(
            f"{where}: {text!r} is not a positive {'whole ' * (option.kind is int)}number"
        )
    return number
