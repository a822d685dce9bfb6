"""The settings that pytest, the command line and Python share, and how they are read from text."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from simbench.core.model import InputError, Simulator, cause_of
from simbench.core.trials import Limits

SandboxChoice: TypeAlias = Literal["auto", "docker", "local"]
Prove: TypeAlias = Literal["auto", "always", "never"]
Source: TypeAlias = Literal["pinned", "path"]


@dataclass(frozen=True)
class Settings:
    suite: Path | None = None
    out: Path | None = None
    select: str | None = None
    sim: Simulator | None = None
    sandbox: SandboxChoice = "auto"
    toolchain: Source = "pinned"
    build: Literal["tuned", "plain"] = "tuned"
    prove: Prove = "auto"
    fresh: bool = False
    no_repair: bool = False
    waves: bool = False
    cpu_seconds: float | None = None  # overrides the instance's own
    seeds: int | None = None
    baseline: Path | None = None
    judge: str | None = None
    judge_all: bool = False
    cluster: str | None = None
    limits: Limits = field(default_factory=Limits)
    policy: bool = True


@dataclass(frozen=True)
class Option:
    help: str
    kind: type = str
    choices: tuple[str, ...] = ()
    metavar: str | None = None


SELECT_HELP = (
    "only the instances that meet all terms, such as project=ibex,cva6,since=2025; the keys are subset, "
    "project, since, until, min-lines, max-lines, min-files and max-files"
)
OPTIONS = {
    "suite": Option("a folder with designs/ and testbenches/ (default: this one, or the installed)", Path),
    "out": Option("where results go (default: simbench-out)", Path),
    "select": Option(SELECT_HELP, metavar="TERMS"),
    "sim": Option("simulator (default: each instance's first)", choices=get_args(Simulator)),
    "sandbox": Option("where untrusted code runs (default: auto)", choices=get_args(SandboxChoice)),
    "toolchain": Option("the pinned simulators (default), or those on PATH", choices=get_args(Source)),
    "build": Option("the tuned build (default), or plain cocotb-test's", choices=("tuned", "plain")),
    "prove": Option("compare with the reference by proof (default: auto)", choices=get_args(Prove)),
    "fresh": Option("reuse no stored verdict", bool),
    "no_repair": Option("refuse patches that need a cosmetic repair", bool),
    "waves": Option("save a VCD waveform of each failing simulation", bool),
    "cpu_seconds": Option("CPU time limit of one simulation (default: 60)", float, metavar="SECONDS"),
    "seeds": Option("validate with this many more seeds", int, metavar="N"),
    "baseline": Option("an earlier results.jsonl: fail only for verdicts that changed", Path),
    "judge": Option("judge what cannot be simulated with this model", metavar="MODEL"),
    "judge_all": Option("judge simulated patches too", bool),
    "cluster": Option("run trials on this Dask scheduler", metavar="ADDRESS"),
}


def load_settings(
    here: Path | None = None, fallback: Mapping[str, Any] | None = None, **given: Any
) -> Settings:
    """What is `given` and not None wins over the project's pyproject.toml, and that over `fallback`."""
    here = here or Path.cwd()
    chosen = {name: checked(name, value, here, name) for name, value in given.items() if value is not None}
    return Settings(**{**(fallback or {}), **_project_settings(here), **chosen})


def _project_settings(here: Path) -> dict[str, Any]:
    """From the nearest pyproject.toml, not pytest's rootdir, which a path after --patches can move."""
    candidates = [folder / "pyproject.toml" for folder in (here, *here.parents)]
    project = next((path for path in candidates if path.is_file()), None)
    if project is None:
        return {}
    try:
        tools = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("tool", {})
    except (ValueError, RecursionError) as error:
        raise InputError(f"{project}: {cause_of(error)}") from None
    for_pytest = tools.get("pytest", {}).get("ini_options") or tools.get("pytest", {})
    prefixed = {
        key[9:]: value for key, value in for_pytest.items() if key.startswith(("simbench_", "simbench-"))
    }
    written = {key.replace("-", "_"): value for key, value in (prefixed | tools.get("simbench", {})).items()}
    for key in written.keys() - OPTIONS.keys():
        raise InputError(f"{project}: {key!r} is not one of simbench's options: {', '.join(OPTIONS)}")
    return {
        name: checked(name, value, project.parent, f"{project}: {name}") for name, value in written.items()
    }


def checked(name: str, value: object, base: Path, where: str) -> object:
    if isinstance(value, dict | list):
        raise InputError(f"{where}: give one value, not a {'list' if isinstance(value, list) else 'table'}")
    option, text = OPTIONS[name], str(value).strip()
    if option.kind is Path:
        return base / Path(text).expanduser()
    if choices := ("true", "false") if option.kind is bool else option.choices:
        if text.lower() not in choices:
            raise InputError(f"{where}: {text!r} is not one of {', '.join(choices)}")
        return text.lower() == "true" if option.kind is bool else text.lower()
    if option.kind is str:
        return text
    try:
        number = option.kind(text)
    except ValueError:
        number = -1
    if not (0 <= number < 1e9) or (option.kind is float and not number):
        raise InputError(f"{where}: {text!r} is not a positive {'whole ' * (option.kind is int)}number")
    return number
