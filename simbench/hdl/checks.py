"""The static checks of a candidate: policy, syntax, elaboration and the top's ports.

Only what is new against the unpatched design counts. pyslang can crash or hang on hostile text, so call
these in a process with limits.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from simbench.hdl import includes
from simbench.hdl.constructs import Construct, added_constructs, find_constructs
from simbench.hdl.elaborate import Elaboration, new_problems
from simbench.hdl.text import Expanded, tokens
from simbench.model import Design, Rejection, Simulator, Verdict

Survey: TypeAlias = dict[str, Any]


def survey(design: Design, simulator: Simulator, expanded: str) -> Survey:
    """What the checks need to know of the unpatched design, as JSON primitives."""
    text = Expanded(expanded)
    elaboration = Elaboration(design, expanded)
    errors = elaboration.syntax_errors() + elaboration.elaboration_errors()
    return {
        "ports": elaboration.ports(),
        "errors": [[each.code, each.message] for each in errors],
        "constructs": [each.signature for each in find_constructs(text, simulator)],
        "outside_files": list(includes.outside_files(design, text)),
    }


def check_source(patched: Design, original: Design, *, policy: bool) -> Rejection | None:
    """What must be refused before a preprocessor reads the patch."""
    if not policy:
        return None
    added = includes.added_to_source(patched, original)
    return _reject(Verdict.FORBIDDEN, (f"{place}: {what}" for place, what in added))


def check_expanded(
    patched: Design,
    original: Design,
    survey: Survey,
    simulator: Simulator,
    expanded: str | None,
    preprocessor_log: str,
    *,
    policy: bool,
) -> Rejection | None:
    """Judge the simulator's own preprocessed text, which is None if its preprocessor failed."""
    if expanded is None:
        return includes.preprocessor_failure(patched, preprocessor_log, policy=policy)
    text = Expanded(expanded)
    added = _added_constructs(patched, original, survey, text, simulator)
    if policy and (rejection := _check_text(patched, survey, text, added)):
        return rejection
    elaboration = Elaboration(patched, expanded)
    unknown = (
        f"{text.place(each.offset)}: unknown system name {each.name}" for each in added if not each.effect
    )
    return (
        includes.undefined_macro(original, preprocessor_log)
        or _reject(Verdict.SYNTAX_ERROR, new_problems(elaboration.syntax_errors(), survey["errors"]))
        or _reject(Verdict.COMPILE_ERROR, unknown)
        or _reject(Verdict.COMPILE_ERROR, new_problems(elaboration.elaboration_errors(), survey["errors"]))
        or _reject(Verdict.COMPILE_ERROR, _port_changes(elaboration, survey["ports"]))
    )


def _reject(verdict: Verdict, findings: Iterable[object]) -> Rejection | None:
    lines = [" ".join(str(finding).split()) for finding in findings]
    return Rejection(verdict, lines[0], "\n".join(lines) + "\n") if lines else None


def _added_constructs(
    patched: Design, original: Design, survey: Survey, text: Expanded, simulator: Simulator
) -> list[Construct]:
    found = find_constructs(text, simulator)
    if [each.signature for each in found] == survey["constructs"]:
        return []
    old, new = (
        {name for each in design.files.values() for name in tokens(each)} for design in (original, patched)
    )
    return added_constructs(found, survey["constructs"], old, new)


def _check_text(patched: Design, survey: Survey, text: Expanded, added: list[Construct]) -> Rejection | None:
    outside = (
        f"{place}: {includes.outside_include(file)}"
        for file, place in includes.outside_files(patched, text).items()
        if file not in survey["outside_files"]
    )
    risky = (f"{text.place(each.offset)}: {each.name} {each.effect}" for each in added if each.effect)
    return _reject(Verdict.FORBIDDEN, outside) or _reject(Verdict.FORBIDDEN, risky)


def _port_changes(elaboration: Elaboration, before: Mapping[str, Mapping[str, Any]]) -> Iterable[str]:
    after = elaboration.ports()
    for name, old in before.items():
        new = after.get(name)
        if new is None:
            change = "was removed"
        elif new["direction"] != old["direction"]:
            change = f"changed from {old['direction']} to {new['direction']}"
        elif old["width"] and new["width"] and _shape(old) != _shape(new):
            change = f"changed from {_shape(old)} to {_shape(new)}"
        else:
            continue
        yield f"{elaboration.place_of_port(name)}: port {name} of {elaboration.design.top} {change}"


def _shape(port: Mapping[str, Any]) -> str:
    array = "".join(f"[{size}]" for size in port["unpacked"])
    return f"{port['width']} bit{'s' * (port['width'] != 1)}" + (f" in an array {array}" if array else "")
