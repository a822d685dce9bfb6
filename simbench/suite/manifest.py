"""The schema of instance.toml, and how a TOML file is read."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from simbench.core.model import (
    SOURCE_SUFFIXES,
    Design,
    InputError,
    Language,
    Simulator,
    cause_of,
    suggestion,
)
from simbench.core.proofs import Contract


def _inside_folder(path: str) -> str:
    pure = PurePosixPath(path.replace("\\", "/"))
    if pure.is_absolute() or ".." in pure.parts:
        raise ValueError(f"{path!r} must be a relative path without '..'")
    if str(pure).startswith(("-", "+")):
        raise ValueError(f"{path!r} would be read as a simulator's option")
    return str(pure)


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _verilog_value(value: object) -> object:
    return str(int(value) if isinstance(value, bool) else value) if isinstance(value, int | float) else value


def is_verilog(path: str) -> bool:
    return path.lower().endswith(SOURCE_SUFFIXES)


def _sized_if_large(literal: str) -> str:
    """A number with no size has only 32 bits, and one of them is its sign."""
    number = re.fullmatch(r"(-?)(\d[\d_]*)", literal)
    if not number or (bits := int(number[2].replace("_", "")).bit_length()) < 32:
        return literal
    return f"-{bits + 1}'sd{number[2]}" if number[1] else f"{bits}'d{number[2]}"


def _regular_expression(text: str) -> str:
    try:
        if re.search(text, ""):
            raise ValueError(f"{text!r} matches any output")
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


RelativePath = Annotated[str, AfterValidator(_inside_folder)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_$]*$")]
VerilogValue = Annotated[str, BeforeValidator(_verilog_value), Field(pattern=r"^[^\r\n]*$")]
ParameterValue = Annotated[VerilogValue, AfterValidator(_sized_if_large)]
Plusarg = Annotated[str, Field(pattern=r"^\+[^\r\n\x00]+$")]
Environment = dict[Identifier, Annotated[str, BeforeValidator(_verilog_value), Field(pattern=r"^[^\x00]*$")]]
Regex = Annotated[str, AfterValidator(_regular_expression)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}{suggestion(key, list(cls.model_fields))}")
        return table


class Release(Table):
    version: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.!+]*$")]
    sha256: Annotated[str, BeforeValidator(lower), Field(pattern=r"^[0-9a-f]{64}$")]


Package = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class Library(Release):
    """A further wheel, which the fix leaves alone."""

    package: Package
    root: RelativePath


class WheelOrigin(Table):
    kind: Literal["wheel"]
    package: Package
    root: RelativePath
    buggy: Release
    fixed: Release | None = None
    files: tuple[RelativePath, ...] = ()
    hunks: dict[RelativePath, tuple[int, ...]] = {}  # each named by its first line in the buggy file
    moved: dict[RelativePath, RelativePath] = {}  # the fixed wheel's path for a file, from the wheel's top
    libraries: dict[RelativePath, Library] = {}  # by the folder of the design in which each appears

    @model_validator(mode="after")
    def _fix_is_in_files(self) -> Self:
        if bool(self.fixed) != bool(self.files):
            raise ValueError("fixed and files go together")
        for key, paths in (("hunks", self.hunks), ("moved", self.moved)):
            for path in paths.keys() - set(self.files):
                raise ValueError(f"{key} names {path!r}, which is not in files")
        return self


class GitOrigin(Table):
    kind: Literal["git"]
    repository: str  # a URL, or a path that is absolute or relative to the instance's folder
    buggy: str
    fixed: str | None = None
    files: tuple[RelativePath, ...] = ()  # none: every file of the design
    hunks: dict[RelativePath, tuple[int, ...]] = {}


class Upstream(Table):
    repository: str
    commit: str | None = None
    licence: str | None = None
    release: str | None = None  # the first with the fix, where the commit is not known

    @model_validator(mode="after")
    def _names_the_fix(self) -> Self:
        if self.commit is None and self.release is None:
            raise ValueError("it needs a commit, or else a release")
        return self


class FixSize(Table):
    """Of the reference. It is stated so that instances can be selected before they are downloaded."""

    lines: Annotated[int, Field(ge=0)]  # of code, added and removed
    files: Annotated[int, Field(ge=0)]


class Mined(Table):
    """What `simbench mine` found out."""

    pull_request: int | None = None
    issues: tuple[str, ...] = ()  # none: the fix links no issue
    signs: tuple[str, ...] = ()  # why it was taken for a bug fix
    report: Literal["issue", "pull request", "commit message", "model-written"]
    report_model: str | None = None
    elaborates: bool
    problem: str | None = None  # why it does not
    macros_expanded: bool = False


class Injected(Table):
    """What `simbench inject` did."""

    base: str  # the instance whose fixed design it broke
    bugs: int
    seed: int


Expression = Annotated[str, BeforeValidator(_verilog_value), Field(pattern=r"\S")]


class ContractTable(Table):
    reset: Expression | None = None
    assume: tuple[Expression, ...] = ()
    compare: dict[Annotated[str, Field(pattern=r"^(\*|[\w$.:\[\] ]+)$")], Expression] = {}
    monitor: str = ""

    @field_validator("compare", mode="before")
    @classmethod
    def _dotted_keys_name_fields(cls, table: Any) -> Any:
        """Unquoted, `trace_o.pc` is a table to TOML."""
        if not isinstance(table, dict):
            return table
        flat: dict[str, Any] = {}
        for key, value in table.items():
            inner = cls._dotted_keys_name_fields(value) if isinstance(value, dict) else {"": value}
            flat |= {f"{key}.{name}".rstrip("."): each for name, each in inner.items()}
        return flat


class Build(Table):
    """A configuration, laid over the instance's own."""

    name: Annotated[str, Field(pattern=r"^[\w.=,+-]+$")]
    top: Identifier | None = None
    defines: dict[Identifier, VerilogValue] = {}
    parameters: dict[Identifier, ParameterValue] = {}
    environment: Environment = {}
    without: tuple[Identifier, ...] = ()  # the instance's macros, parameters and variables that it lacks
    plusargs: tuple[Plusarg, ...] | None = None
    tests: tuple[str, ...] | None = None
    fail_to_pass: tuple[str, ...] | None = None
    pass_to_pass: tuple[str, ...] | None = None
    contract: ContractTable | None = None  # its keys replace those of the instance's

    def of(self, design: Design) -> Design:
        defines = self.inherited(design.defines) | self.defines
        parameters = self.inherited(design.parameters) | self.parameters
        return replace(design, top=self.top or design.top, defines=defines, parameters=parameters)

    def inherited(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in values.items() if name not in self.without}


OWN_BUILD = Build.model_construct(name="")


class Manifest(Table):
    format: Literal[1]
    project: str
    top: Identifier
    sources: Annotated[tuple[RelativePath, ...], Field(min_length=1)]
    include_dirs: tuple[RelativePath, ...] = ()
    defines: dict[Identifier, VerilogValue] = {}
    parameters: dict[Identifier, ParameterValue] = {}
    language: Language | None = None
    support: tuple[RelativePath, ...] = ()
    data: tuple[RelativePath, ...] = ()
    simulators: Annotated[tuple[Annotated[Simulator, BeforeValidator(lower)], ...], Field(min_length=1)]
    testbench: RelativePath | None = None
    other_testbenches: tuple[RelativePath, ...] = ()
    python_path: tuple[RelativePath, ...] = ()  # under testbenches/, as is test_data
    test_data: tuple[RelativePath, ...] = ()
    environment: Environment = {}
    plusargs: tuple[Plusarg, ...] = ()
    pass_text: Regex | None = None
    fail_text: Regex | None = None
    tests: tuple[str, ...] = ()  # patterns for the tests that count, listed or not, but for `left_out`
    left_out: tuple[str, ...] = ()
    healthy: bool = False  # there is no bug, and the tests only guard against one
    keep_assertions: bool = False
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    builds: tuple[Build, ...] = ()
    contract: ContractTable | None = None
    optimize: bool = False
    expose_internals: bool = False
    cpu_seconds: Annotated[float, Field(gt=0)] | None = None
    example: bool = False
    fixed_on: datetime.date | None = None
    bug_kind: str | None = None
    effort: Annotated[Literal["low", "medium", "high"], BeforeValidator(lower)] | None = None
    whole_core: bool = False
    report_author: str | None = None
    needs_report: bool = False  # its tests demand a choice that only the report states
    fix_in_comment: bool = False  # a comment in the buggy RTL states the fix
    fix_size: FixSize | None = None
    upstream: Upstream | None = None
    mined: Mined | None = None
    injected: Injected | None = None
    origin: Annotated[WheelOrigin | GitOrigin, Field(discriminator="kind")] | None = None

    @model_validator(mode="after")
    def _tests_are_consistent(self) -> Self:
        if (
            self.testbench
            and not self.healthy
            and not any(self.tests_in(each)[0] for each in self.all_builds)
        ):
            raise ValueError(
                "fail_to_pass must name at least one test, or any patch would resolve the bug; "
                "if there is no bug, set healthy = true"
            )
        if any(is_verilog(each) != self.has_bench for each in self.other_testbenches):
            raise ValueError("cocotb tests and Verilog benches need an instance each")
        if (self.pass_text or self.fail_text) and not self.has_bench:
            raise ValueError("pass_text and fail_text are for a Verilog bench")
        lists = [self.sources, self.simulators, tuple(each.name for each in self.builds)]
        for build in self.all_builds:
            lists.append(tests := sum(self.tests_in(build), ()))
            if build.contract and not self.contract:
                raise ValueError(f"the build {build.name!r} has a contract, but the instance has none")
            if tests and not self.testbench:
                raise ValueError("tests are listed, but testbench is missing")
            if self.testbench and not tests and not (self.contract and build.name):
                raise ValueError(f"the build {build.name!r} has no tests")
            if self.has_bench and tests and tests != (top := build.top or self.top,):
                raise ValueError(f"a Verilog bench is one test, named after its top module, {top}")
        for listed in lists:
            for name in listed:
                if listed.count(name) > 1:
                    raise ValueError(f"{name!r} is listed twice")
        return self

    @property
    def has_bench(self) -> bool:
        """Whether the tests are self-checking Verilog."""
        return is_verilog(self.testbench or "")

    @property
    def all_testbenches(self) -> tuple[str, ...]:
        return (self.testbench, *self.other_testbenches) if self.testbench else ()

    @property
    def all_support(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.support, *filter(is_verilog, self.all_testbenches)]))

    @property
    def all_builds(self) -> tuple[Build, ...]:
        return (OWN_BUILD, *self.builds)

    @property
    def tested_builds(self) -> tuple[Build, ...]:
        """In the others, only the contract speaks."""
        return (OWN_BUILD, *(each for each in self.builds if not self.contract or self.has_tests_in(each)))

    @property
    def can_be_simulated(self) -> bool:
        return bool(self.testbench or self.contract)

    def contract_in(self, build: Build) -> Contract:
        """Without one, every input is free and every output counts."""
        tables = filter(None, (self.contract, build.contract))
        return Contract(
            **{key: value for each in tables for key, value in each.model_dump(exclude_unset=True).items()}
        )

    def has_tests_in(self, build: Build) -> bool:
        return any(self.tests_in(build))

    def tests_in(self, build: Build) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """fail_to_pass and pass_to_pass. A test that a build names in one is not inherited in the other."""
        named = (*(build.fail_to_pass or ()), *(build.pass_to_pass or ()))
        failing, passing = (
            tuple(name for name in inherited if name not in named) if own is None else own
            for own, inherited in (
                (build.fail_to_pass, self.fail_to_pass),
                (build.pass_to_pass, self.pass_to_pass),
            )
        )
        return failing, passing


def describe(error: ValidationError) -> str:
    """The first mistake, as "key: cause"."""
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    return f"{key}: {cause}" if key else cause


TableT = TypeVar("TableT", bound=BaseModel)


def read_toml(path: Path, schema: type[TableT]) -> TableT:
    try:
        return schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {cause_of(error)}") from None
