"""Parses and elaborates a simulator's preprocessed text with pyslang."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyslang
from pyslang import ast, parsing, syntax

from simbench.hdl.text import Place, with_bracketed_unaries
from simbench.model import Design

_LANGUAGE = pyslang.LanguageVersion.v1800_2023
_LENIENT = (
    ast.CompilationFlags.AllowUseBeforeDeclare
    | ast.CompilationFlags.RelaxEnumConversions
    | ast.CompilationFlags.RelaxStringConversions
    | ast.CompilationFlags.AllowHierarchicalConst
    | ast.CompilationFlags.AllowRecursiveImplicitCall
    | ast.CompilationFlags.AllowBareValParamAssignment
    | ast.CompilationFlags.AllowSelfDeterminedStreamConcat
    | ast.CompilationFlags.AllowMergingAnsiPorts
    | ast.CompilationFlags.AllowArrayConcatAssignPattern
    | ast.CompilationFlags.AllowUnnamedGenerate
    | ast.CompilationFlags.AllowTopLevelIfacePorts
)
# Errors to pyslang in code that a simulator may well accept. The build that follows decides.
_TOLERATED = re.compile(
    r"\w*TimeScale\w*|DirectiveInsideDesignElement|\w*Pragma\w*|UsedBeforeDeclared|UTF8Char|UnicodeBOM"
    r"|Format\w+|UnknownFormatSpecifier|\w+EscapeCode\w*|BadSystemSubroutineArg|InvalidStringArg"
    r"|NoImplicitConversion|BadAssignment|BadBinaryExpression|BadConditionalExpression|ExprMustBeIntegral"
    r"|EnumValueSizeMismatch|AssignmentPatternNoContext|BadStream\w+|ReplicationZeroOutsideConcat"
    r"|BlockingInAlwaysFF|AlwaysFFEventControl|TimingInFuncNotAllowed|InvalidEventExpression"
    r"|UniquePriorityAfterElse|MultipleDefaultCases|RegAfterNettype|InvalidNetType|PackedDimsRequireFullRange"
    r"|AttributesNotAllowed|AutoFromStaticInit|InvalidDeferredAssertAction|ConcurrentAssertActionBlock"
    r"|Seq\w*Empty\w*|SysFuncHierarchicalNotAllowed|CompilationUnitFromPackage|UnpackedArrayParamType"
    r"|ConstEval(?:Exceeded\w+|IdUsedInCEBeforeDecl|FunctionInsideGenerate|FunctionArgDirection)"
    r"|Max(?:GenerateSteps|InstanceArray)Exceeded|(?:Object|PackedType|ArrayDim)TooLarge"
)
DUPLICATE = "DuplicateDefinition"
# Only warnings to pyslang, but no simulator builds them.
_REFUSED = {DUPLICATE, "Redefinition", "RedefinitionDifferentType"}
_DIRECTIONS = {ast.ArgumentDirection.In: "input", ast.ArgumentDirection.Out: "output"}


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    place: Place | None

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def new_problems(problems: Sequence[Problem], known: Sequence[Sequence[str]]) -> list[Problem]:
    """Problems that the unpatched design, with its `known` codes and messages, does not have.

    A message may change with a renamed signal, so a kind of problem must also have become more frequent.
    """
    old = {(code, message) for code, message in known}
    more = Counter(each.code for each in problems) - Counter(code for code, _ in known)
    return [each for each in problems if each.code in more and (each.code, each.message) not in old]


def slang_text(text: str) -> str:
    """pyslang takes only valid UTF-8; other bytes occur only in comments and strings."""
    return text.replace("\ufeff", " ").encode(errors="replace").decode()


def parse_options(preprocessor: parsing.PreprocessorOptions | None = None) -> pyslang.Bag:
    options: list[Any] = [
        preprocessor or parsing.PreprocessorOptions(),
        parsing.LexerOptions(),
        parsing.ParserOptions(),
    ]
    for each in options:
        each.languageVersion = _LANGUAGE
    return pyslang.Bag(options)


class Elaboration:
    """Each step runs when first asked for."""

    def __init__(self, design: Design, expanded: str) -> None:
        self.design = design
        self._sources = pyslang.SourceManager()
        self._engine = pyslang.DiagnosticEngine(self._sources)
        self._tree = self._parse(expanded)
        if any(each.code == "ExpectedExpression" for each in self.syntax_errors()):
            self._tree = self._parse(with_bracketed_unaries(expanded))

    @cached_property
    def compilation(self) -> ast.Compilation:
        options = ast.CompilationOptions()
        options.languageVersion = _LANGUAGE
        options.flags = _LENIENT
        options.errorLimit = 0
        options.topModules = {self.design.top}
        options.paramOverrides = [f"{name}={value}" for name, value in self.design.parameters.items()]
        compilation = ast.Compilation(pyslang.Bag([options]))
        compilation.addSyntaxTree(self._tree)
        return compilation

    @cached_property
    def top(self) -> ast.InstanceSymbol | None:
        return next(iter(self.compilation.getRoot().topInstances), None)

    @property
    def is_incomplete(self) -> bool:
        """Whether pyslang gave up on any code, also for an error that is tolerated here."""
        return any(each.isError() for each in self.compilation.getSemanticDiagnostics())

    def place(self, location: pyslang.SourceLocation) -> Place | None:
        file = self._sources.getFileName(location)
        return Place(posixpath.normpath(file), self._sources.getLineNumber(location)) if file else None

    def syntax_errors(self) -> list[Problem]:
        return self._errors(self._tree.diagnostics)

    def elaboration_errors(self) -> list[Problem]:
        return self._errors(self.compilation.getSemanticDiagnostics())

    def ports(self) -> dict[str, dict[str, Any]]:
        return {port.name: _describe(port) for port in self._ports()}

    def place_of_port(self, name: str) -> Place | None:
        """Where the port is declared, or else the top."""
        found = next((port for port in self._ports() if port.name == name), self.top)
        return self.place(found.location) if found else None

    def _parse(self, text: str) -> syntax.SyntaxTree:
        return syntax.SyntaxTree.fromText(slang_text(text), self._sources, options=parse_options())

    def _ports(self) -> list[ast.PortSymbol | ast.MultiPortSymbol]:
        ports = self.top.body.portList if self.top else []
        return [
            port for port in ports if isinstance(port, ast.PortSymbol | ast.MultiPortSymbol) and port.name
        ]

    def _errors(self, diagnostics: pyslang.Diagnostics) -> list[Problem]:
        return [
            Problem(code, self._engine.formatMessage(each), self.place(each.location))
            for each in diagnostics
            if (code := code_name(each)) in _REFUSED or (each.isError() and not _TOLERATED.fullmatch(code))
        ]


def code_name(diagnostic: pyslang.Diagnostic) -> str:
    return str(diagnostic.code).removeprefix("DiagCode(").removesuffix(")")


def _describe(port: ast.PortSymbol | ast.MultiPortSymbol) -> dict[str, Any]:
    kind: Any = port.type.canonicalType
    unpacked = []
    while kind.kind == ast.SymbolKind.FixedSizeUnpackedArrayType:
        unpacked.append(kind.range.width)
        kind = kind.elementType.canonicalType
    return {
        "direction": _DIRECTIONS.get(port.direction, "inout"),
        "width": port.type.bitstreamWidth,  # of all elements together; 0 if the type has an error
        "unpacked": unpacked,
    }
