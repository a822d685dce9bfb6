"""Verilog without its layout: two texts that give the same here are the same to every tool."""

import re

from simbench.verilog.text import OPAQUE

# A directive ends with its line, so that line stays as it is.
_KEPT_OR_COMMENT = re.compile(rf"({OPAQUE.pattern}|`(?:\\\r?\n|[^\n])*\n?)")
_OBEYED = re.compile(
    r"verilat|synopsys|synthesis|pragma|cadence|ambit|slang|translate|_case|coverage|systemc|\\|\r(?!\n|$)|\0",
    re.IGNORECASE,
)
_SPACE = re.compile(r"(?:[ \t\n]|\r\n)+")
# Beside these, a space can never join or part two tokens, as it does in `a & &b` or `4'b1 ? x : y`.
_IDLE_SPACE = re.compile(
    r"(?<=[\w)\]}]) (?=[=&|^<>!~,;()\[\]{}])|(?<=[=&|^<>!~,;()\[\]{}]) (?=\w)|(?<=[,;]) "
)


def without_layout(text: str) -> list[str]:
    """Comments that a tool may obey are kept, as are strings and directives."""
    pieces, code = [], ""
    for index, piece in enumerate(_KEPT_OR_COMMENT.split(text)):
        if index % 2 == 0:
            code += piece
        elif piece.startswith("`") and re.search(r'/\*|"""', piece):  # it may go on past the line
            return [text]
        elif _is_idle_comment(piece):
            code += " "
        else:
            pieces += [_squeezed(code), piece]
            code = ""
    return [*pieces, _squeezed(code)]


def _is_idle_comment(piece: str) -> bool:
    is_closed = piece.startswith("/*") and piece[2:].endswith("*/")
    return (is_closed or piece.startswith("//")) and not _OBEYED.search(piece)


def _squeezed(code: str) -> str:
    return _IDLE_SPACE.sub("", _SPACE.sub(" ", code))
