"""Takes out what a patch adds that only a simulator can do, to see whether the fix still works.

A construct is never refused for being there: a checker may use `$time`, and `<= #1` is harmless.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pyslang import syntax
from pyslang.syntax import SyntaxKind as Kind

from simbench.core.trials import AsBuilt
from simbench.verilog.effects import WRITING, name_of, nodes
from simbench.verilog.elaborate import Elaboration
from simbench.verilog.system_names import MESSAGE

_ASSERTIONS = [kind for kind in Kind if re.search(r"(Assert|Assume|Cover|Expect)\w*Statement", kind.name)]
_ASSERTION_MEMBERS = (syntax.ConcurrentAssertionMemberSyntax, syntax.ImmediateAssertionMemberSyntax)
_OBSERVERS = {*_ASSERTIONS, Kind.PropertyDeclaration, Kind.SequenceDeclaration, Kind.CovergroupDeclaration}
_OBSERVERS |= {Kind.FinalBlock, Kind.SpecifyBlock, Kind.ClassDeclaration, Kind.DefaultDisableDeclaration}
_EVENTS = [Kind.EventControl, Kind.EventControlWithExpression, Kind.ImplicitEventControl]
_WAITS = [Kind.WaitStatement, Kind.ForeverStatement, Kind.ParallelBlockStatement]
_OVERRIDES = [Kind.ProceduralAssignStatement, Kind.ProceduralDeassignStatement]
_VARIABLE = "a variable that no hardware can hold"
_REALS = [Kind.RealType, Kind.ShortRealType, Kind.RealTimeType]
_TYPES = [*_REALS, Kind.StringType, Kind.EventType]
_UNBUILT = re.compile(r"\$(?:s?time|realtime|u?random\w*|dist_\w+|past|rose|fell|stable|changed|sampled)")
_UNKNOWN_LITERAL = re.compile(r"'[sS]?[bohdBOHD]?\s*[\da-fA-F_]*[xXzZ]")
_DYNAMIC = re.compile(r"\[\s*(?:\$[^]]*|\*|(?:int|integer|string|byte|longint|bit|logic)\b.*)?\s*\]")


class _Removal(NamedTuple):
    kind: str
    part: Any  # a node or a token
    replacement: str = ""


def kinds_in(elaboration: Elaboration) -> list[tuple[str, str]]:
    return sorted({(module, each.kind) for module, each in _removals(elaboration)})


def as_built(elaboration: Elaboration, known: Collection[tuple[str, str]]) -> AsBuilt | None:
    """A module that already relied on a kind of construct, as a behavioural model does, may go on."""
    added = [each for module, each in _removals(elaboration) if (module, each.kind) not in known]
    if not added:
        return None
    # The design's checkers go too, as one that has lost its delay may fire. A bench keeps its own.
    checkers = [*nodes(elaboration.tree.root, _ASSERTIONS)]
    checkers += [each for each in nodes(elaboration.tree.root, [Kind.SystemName]) if _is_message(each)]
    places = ((each, elaboration.place(each.sourceRange.start)) for each in checkers)
    checkers = [each for each, at in places if not (at and at.file in elaboration.design.read_only)]
    spans = []
    for each in (*added, *(_without("", checker) for checker in checkers)):
        where = getattr(each.part, "sourceRange", None) or each.part.range
        spans.append((where.start.offset, -where.end.offset, each.replacement))
    text, pieces, done = elaboration.text, [], 0
    for start, end, replacement in sorted(spans):
        if start >= done:
            pieces += [text[done:start], f" {replacement} ", "\n" * text.count("\n", start, -end)]
            done = -end
    first = added[0].part
    place = elaboration.place(first.sourceRange.start if hasattr(first, "sourceRange") else first.location)
    kinds = " or ".join(dict.fromkeys(each.kind for each in added))
    return AsBuilt(f"{place}: {kinds}", "".join(pieces) + text[done:])


def _removals(elaboration: Elaboration) -> Iterator[tuple[str, _Removal]]:
    root = elaboration.tree.root
    for unit in root.members if root.kind == Kind.CompilationUnit else [root]:
        for find in (_timing, _tests_for_x, _unbuilt_values):
            yield from ((name_of(unit), each) for each in find(unit))


def _timing(unit: Any) -> Iterator[_Removal]:
    for process in nodes(unit, [Kind.AlwaysBlock, Kind.AlwaysFFBlock, Kind.InitialBlock]):
        events = [each for each in nodes(process, _EVENTS) if not _is_observed(each)]
        opening = getattr(process.statement, "timingControl", None)
        if process.kind == Kind.InitialBlock:
            waits = bool(events or nodes(process, [Kind.DelayControl]))
        else:
            waits = opening is None or opening.kind not in _EVENTS or len(events) > 1
        if waits or nodes(process, _WAITS):
            yield _Removal("a process that waits", process, ";")
    for delay in nodes(unit, [Kind.DelayControl, Kind.Delay3]):
        statement = getattr(delay.parent, "parent", None)
        is_after_edge = statement is not None and statement.kind == Kind.NonblockingAssignmentExpression
        yield _Removal("a register's delay" if is_after_edge else "a delay", delay)
    for statement in nodes(unit, _OVERRIDES):
        yield _without("a procedural assign", statement)
    for assertion in nodes(unit, _ASSERTIONS):
        if any(each.kind != Kind.InvocationExpression for each in nodes(assertion.action, WRITING)):
            yield _without("an assertion's action", assertion)


def _tests_for_x(unit: Any) -> Iterator[_Removal]:
    kind = "a test for X"
    for test in nodes(unit, [Kind.CaseEqualityExpression, Kind.CaseInequalityExpression]):
        if _is_observed(test):
            continue
        if _UNKNOWN_LITERAL.search(str(test)):
            yield _Removal(kind, test, "1'b0" if test.kind == Kind.CaseEqualityExpression else "1'b1")
        else:
            yield _Removal(kind, test.operatorToken, test.operatorToken.rawText[:2])
    for case in nodes(unit, [Kind.CaseStatement]):
        if case.caseKeyword.rawText == "case" and not case.matchesOrInside:
            for label in (each for item in case.items for each in getattr(item, "expressions", ())):
                if _UNKNOWN_LITERAL.search(str(label)) and len(label.parent.expressions) == 1:
                    yield _Removal(kind, label.parent)


def _unbuilt_values(unit: Any) -> Iterator[_Removal]:
    for name in nodes(unit, [Kind.SystemName]):
        word = name.systemIdentifier.rawText
        if word == "$isunknown" and not _is_observed(name):
            yield _Removal("a test for X", name.parent, "1'b0")
        elif _UNBUILT.fullmatch(word) and not _is_observed(name):
            yield _without(word, name)
    typed = [each.parent for each in nodes(unit, _TYPES) if each.parent.kind == Kind.DataDeclaration]
    variables = [declarator for each in typed for declarator in nodes(each, [Kind.Declarator])]
    variables += [
        each.parent for each in nodes(unit, [Kind.VariableDimension]) if _DYNAMIC.fullmatch(str(each).strip())
    ]
    # A function may use them to work out a constant.
    names = {
        each.name.valueText
        for each in variables
        if each.kind == Kind.Declarator
        and each.parent.kind == Kind.DataDeclaration
        and all(above.kind != Kind.FunctionDeclaration for above in _ancestors(each))
    }
    for each in typed:
        if each.type.kind in _REALS and names & {
            name.name.valueText for name in nodes(each, [Kind.Declarator])
        }:
            yield _Removal(_VARIABLE, each.type, "int")  # as Yosys refuses even one that is not used
    for use in nodes(unit, [Kind.IdentifierName, Kind.IdentifierSelectName]) if names else ():
        if use.identifier.valueText in names and not _is_observed(use):
            yield _without(_VARIABLE, use)


def _ancestors(node: Any) -> Iterator[Any]:
    while node is not None:
        yield node
        node = node.parent


def _is_message(node: Any) -> bool:
    return bool(re.fullmatch(MESSAGE, node.getFirstToken().rawText))


def _is_observed(node: Any) -> bool:
    return any(
        each.kind in _OBSERVERS or (each.kind == Kind.ExpressionStatement and _is_message(each))
        for each in _ancestors(node)
    )


def _without(kind: str, node: Any) -> _Removal:
    """Drops the least that holds `node` and leaves the syntax whole."""
    for each in _ancestors(node):
        if isinstance(each, syntax.StatementSyntax) and not isinstance(each.parent, _ASSERTION_MEMBERS):
            return _Removal(kind, each, "begin end")
        if each.kind == Kind.EqualsValueClause:
            return _Removal(kind, each)
        if each.kind == Kind.NamedPortConnection:
            return _Removal(kind, each.expr)
        if isinstance(each, syntax.MemberSyntax):
            break
    return _Removal(kind, each, ";")
