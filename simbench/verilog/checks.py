"""The static checks of a candidate: policy, syntax, elaboration and the top's ports.

Only what is new against the unpatched design counts. pyslang can crash or hang on hostile text, so call
these in a process with limits.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from simbench.core.model import Design, Rejection, Simulator, Verdict
from simbench.core.trials import AsBuilt, Port, Survey
from simbench.verilog import includes, parameters, simulation_only, support_files
from simbench.verilog.constructs import Construct, added_constructs, find_constructs
from simbench.verilog.drivers import OWN_INPUT, find_drivers
from simbench.verilog.elaborate import DUPLICATE, Elaboration, Problem, new_problems
from simbench.verilog.text import Expanded, Place, tokens
from simbench.verilog.tool_macros import added_tool_dependence

_LONGEST_DETAIL = 300


@dataclass(frozen=True)
class Accepted:
    parameters: dict[str, parameters.Value]
    as_built: AsBuilt | None


def survey(design: Design, simulator: Simulator, expanded: str) -> Survey:
    text = Expanded(expanded)
    elaboration = Elaboration(design, expanded)
    syntax_errors = elaboration.syntax_errors()
    errors = syntax_errors + elaboration.elaboration_errors()
    top = elaboration.place(elaboration.top.location) if elaboration.top else None
    return Survey(
        ports=tuple(elaboration.ports()),
        top_file=top.file if top else None,
        parses=not syntax_errors,
        errors=tuple((each.code, each.message) for each in errors),
        drivers=tuple((each.code, each.message) for each in find_drivers(elaboration)),
        constructs=tuple(each.signature for each in find_constructs(text, simulator)),
        support_files=support_files.digests(design, text),
        outside_files=tuple(includes.outside_files(design, text)),
        parameters=tuple(elaboration.parameters()),
        simulation_only=tuple(simulation_only.kinds_in(elaboration)),
    )


def check_source(patched: Design, original: Design, *, policy: bool) -> Rejection | None:
    """What must be refused before a preprocessor reads the patch."""
    return _forbid(includes.added_to_source(patched, original)) if policy else None


def check_expanded(
    patched: Design,
    original: Design,
    survey: Survey,
    simulator: Simulator,
    expanded: str | None,
    preprocessor_log: str,
    *,
    policy: bool,
    is_portable: bool = False,
) -> Rejection | Accepted:
    """Judge the simulator's own preprocessed text, which is None if its preprocessor failed.

    `is_portable` says that these sources are already known not to depend on the tool.
    """
    if expanded is None:
        return includes.preprocessor_failure(patched, preprocessor_log, policy=policy)
    text = Expanded(expanded)
    added = _added_constructs(patched, original, survey, text, simulator)
    if policy and (rejection := _check_text(patched, original, survey, text, added)):
        return rejection
    elaboration = Elaboration(patched, expanded)
    return (
        includes.undefined_macro(original, preprocessor_log)
        or _reject(Verdict.SYNTAX_ERROR, new_problems(elaboration.syntax_errors(), survey.errors))
        or _forbid(islice(added_tool_dependence(patched, original), 1) if policy and not is_portable else ())
        or _check_elaboration(elaboration, survey, text, added, policy=policy)
        or _reject(Verdict.COMPILE_ERROR, parameters.lost(elaboration, survey))
        or Accepted(
            parameters.values(elaboration),
            simulation_only.as_built(elaboration, survey.simulation_only) if policy else None,
        )
    )


def _reject(verdict: Verdict, findings: Iterable[object]) -> Rejection | None:
    lines = [" ".join(str(finding).split()) for finding in findings]
    return Rejection(verdict, lines[0][:_LONGEST_DETAIL], "\n".join(lines) + "\n") if lines else None


def _forbid(findings: Iterable[tuple[Place, str]]) -> Rejection | None:
    return _reject(Verdict.FORBIDDEN, (f"{place}: {what}" for place, what in findings))


def _added_constructs(
    patched: Design, original: Design, survey: Survey, text: Expanded, simulator: Simulator
) -> list[Construct]:
    found = find_constructs(text, simulator)
    if tuple(each.signature for each in found) == survey.constructs:
        return []
    old, new = (
        {name for each in design.files.values() for name in tokens(each)} for design in (original, patched)
    )
    return added_constructs(found, survey.constructs, old, new)


def _check_text(
    patched: Design, original: Design, survey: Survey, text: Expanded, added: list[Construct]
) -> Rejection | None:
    outside = includes.outside_files(patched, text)
    return (
        _forbid(
            (outside[file], includes.outside_include(file))
            for file in outside
            if file not in survey.outside_files
        )
        or _forbid((text.place(each.offset), f"{each.name} {each.effect}") for each in added if each.effect)
        or _forbid(support_files.changed_by_macros(patched, original, text, survey.support_files))
    )


def _check_elaboration(
    elaboration: Elaboration, survey: Survey, text: Expanded, added: list[Construct], *, policy: bool
) -> Rejection | None:
    # Where pyslang cannot read upstream's own code, its errors may be mere consequences of that.
    errors = new_problems(elaboration.elaboration_errors(), survey.errors) if survey.parses else []
    drivers = new_problems(find_drivers(elaboration), survey.drivers) if policy else []
    duplicates = policy and any(each.code == DUPLICATE for each in errors)
    unknown = [
        f"{text.place(each.offset)}: unknown system name {each.name}" for each in added if not each.effect
    ]
    if elaboration.top is None:
        errors = [_missing_top(elaboration.design, survey)] if survey.top_file else errors
    return (
        _reject(Verdict.FORBIDDEN, (each for each in drivers if each.code != OWN_INPUT))
        or _forbid(support_files.redefined(elaboration.design, text) if duplicates else ())
        or _reject(Verdict.COMPILE_ERROR, [*unknown, *errors])
        or _reject(Verdict.COMPILE_ERROR, [*_port_changes(elaboration, survey.ports), *drivers])
    )


def _missing_top(design: Design, survey: Survey) -> Problem:
    message = f"the top module {design.top} is gone, or has a parameter without a value"
    return Problem("MissingTop", message, Place(survey.top_file or "", 1))


def _port_changes(elaboration: Elaboration, before: Iterable[Port]) -> Iterable[str]:
    after = {port.name: port for port in elaboration.ports()}
    for old in before:
        new = after.get(old.name)
        if new is None:
            change = "was removed"
        elif new.direction != old.direction:
            change = f"changed from {old.direction} to {new.direction}"
        elif old.width and new.width and _shape(old) != _shape(new):
            change = f"changed from {_shape(old)} to {_shape(new)}"
        else:
            continue
        yield f"{elaboration.place_of_port(old.name)}: port {old.name} of {elaboration.design.top} {change}"


def _shape(port: Port) -> str:
    array = "".join(f"[{size}]" for size in port.unpacked)
    return f"{port.width} bit{'s' * (port.width != 1)}" + (f" in an array {array}" if array else "")
