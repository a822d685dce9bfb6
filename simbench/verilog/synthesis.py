"""What is changed in a design's text, or found in it, before Yosys reads it."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pyslang import ast

from simbench.core.model import Design
from simbench.verilog.contracts import for_synthesis
from simbench.verilog.system_names import MESSAGE
from simbench.verilog.text import blanked, without_calls

_NO_LOGIC = re.compile(rf"(?:{MESSAGE}|\$finish|\$stop)\b")
_ALWAYS_COMB = re.compile(r"(?<![\w$`])always_comb(?![\w$])")


def without_messages(design: Design) -> Design:
    """They make no logic, and Yosys refuses most of them."""
    return replace(
        design, files={path: without_calls(text, _NO_LOGIC) for path, text in design.files.items()}
    )


def with_latches_allowed(design: Design) -> Design:
    files = {path: _ALWAYS_COMB.sub("always @(*)", text) for path, text in design.files.items()}
    return replace(design, files=files)


def without_unknown_initialisers(design: Design) -> Design:
    """`logic unused = a & b;` gives a variable an unknown first value. Yosys refuses it."""
    parsed, files = for_synthesis(design), dict(design.files)
    variables: list[Any] = []
    parsed.root.visit(lookup_table={ast.SymbolKind.Variable: variables.append})
    for each in variables:
        is_static = each.lifetime == ast.VariableLifetime.Static
        if (
            is_static
            and each.initializer
            and each.initializer.eval(ast.EvalContext(parsed.root)).value is None
        ):
            where = each.syntax.initializer.sourceRange
            if (path := parsed.path(where.start.buffer)) and where.start.buffer == where.end.buffer:
                files[path] = blanked(files[path], where.start.offset, where.end.offset)
    return replace(design, files=files)


def lowest_holder(design: Design, modules: Collection[str]) -> str:
    """Yosys's name for the lowest instance that holds every instance of `modules`; empty for the top."""
    parsed = for_synthesis(design)
    instances: list[Any] = []
    parsed.root.visit(lookup_table={ast.SymbolKind.Instance: instances.append})
    wanted = [f"{each.hierarchicalPath}." for each in instances if each.definition.name in modules]
    holders = [
        each for each in instances if all(path.startswith(f"{each.hierarchicalPath}.") for path in wanted)
    ]
    lowest = max(holders, key=lambda each: len(each.hierarchicalPath)) if wanted else None
    name = f"{lowest.definition.name}${lowest.hierarchicalPath}" if lowest else ""
    return name if re.fullmatch(r"[\w$]+(?:\.[\w$\[\]]+)+", name) else ""
