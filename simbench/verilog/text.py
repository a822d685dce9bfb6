"""Verilog as text: comments, strings, tokens and the places that `line markers name."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_STRING = r'"""(?s:[^"\\]|\\.|"(?!""))*+"""|"(?:[^"\\\n]|\\\r?\n|\\.)*+"?'
_ESCAPED_NAME = r"\\[^ \t\f\r\n]+"
NAME = r"[A-Za-z_][A-Za-z0-9_$]*"

# Text in which keywords and system names mean nothing.
OPAQUE = re.compile(f"{_COMMENT}|{_STRING}|{_ESCAPED_NAME}")
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|{_ESCAPED_NAME}|'[sS]?[bodhBODH]\w*|[\w$]+|\S)")
_MARKER = re.compile(r'`line (\d+) "(.*)" [012]\r?$', re.MULTILINE)
_QUOTING = re.compile(r'//|/\*|"')
_INCLUDE = re.compile(r'`include\s*+["<]([^">\n]++)')
_BRACKET = re.compile(r"[][(){}]")
_UNARY_RUN = re.compile(r"(?:[!~](?![&|^])|!|-(?=\s*[!~])|-(?=\s+-))\s*(?=[!~&|^]|-(?![->]))")
_OPENING = re.compile(r"[({]|\s*\[")
_UNARY = re.compile(r"[-!~&|^\s]*")
_OPERAND_PART = re.compile(r"(?:[\w$'.]|::)*")


def _blank(match: re.Match[str]) -> str:
    found = match[0]
    if "\n" in found:
        return "\n".join(" " * len(line) for line in found.split("\n"))
    return " " * len(found)


def code_of(text: str) -> str:
    """`text` with comments, strings and escaped names blanked; offsets and lines are kept."""
    return OPAQUE.sub(_blank, text)


def uncommented(text: str) -> str:
    """`text` with comments blanked; offsets and lines are kept."""
    return OPAQUE.sub(lambda match: _blank(match) if match[0][0] == "/" else match[0], text)


def code_lines(text: str) -> dict[int, str]:
    """The lines that hold code, by number, without comments or spacing."""
    lines = uncommented(text).replace("\ufeff", "").split("\n")
    return {number: code for number, line in enumerate(lines, 1) if (code := "".join(line.split()))}


def tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token]


def includes(text: str) -> list[tuple[str, int]]:
    """The file that each `include names, in every branch of every conditional, and its offset."""
    if "`include" not in text:
        return []
    code = code_of(text)
    return [(each[1], each.start()) for each in _INCLUDE.finditer(text) if code[each.start()] == "`"]


def include_paths(name: str, including: str, search_path: Iterable[str]) -> list[str]:
    """Where an included file may be, in the order in which the simulators look."""
    folders = (posixpath.dirname(including), *search_path)
    return [posixpath.normpath(posixpath.join(folder, name)) for folder in folders]


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_\\"


def mentions(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))


def end_of_arguments(code: str, offset: int) -> int:
    """Where the bracketed list that follows `offset` ends; `offset` if none follows."""
    if not re.compile(r"\s*\(").match(code, offset):
        return offset
    return _end_of_brackets(code, offset)


def blanked(text: str, start: int, end: int) -> str:
    """Lines stay where they are, also in a macro's definition."""
    return text[:start] + re.sub(r"(?!\\\r?\n)[^\r\n]", " ", text[start:end]) + text[end:]


def without_calls(text: str, names: re.Pattern[str]) -> str:
    """Each leaves an empty statement."""
    code = code_of(text) if names.search(text) else ""
    for call in names.finditer(code):
        text = blanked(text, call.start(), end_of_arguments(code, call.end()))
    return text


def with_bracketed_unaries(text: str) -> str:
    """Write `!|x` as `!(|x)`: the standard wants the brackets, and Verilator does not."""
    code = code_of(text)
    brackets = []
    for run in _UNARY_RUN.finditer(code):
        end = _skip(_OPERAND_PART, code, _skip(_UNARY, code, run.end()))
        while _OPENING.match(code, end):
            end = _skip(_OPERAND_PART, code, _end_of_brackets(code, end))
        brackets += [(run.end(), "("), (end, ")")]
    pieces, start = [], 0
    for offset, bracket in sorted(brackets):
        pieces += [text[start:offset], bracket]
        start = offset
    return "".join(pieces) + text[start:]


def _skip(pattern: re.Pattern[str], code: str, offset: int) -> int:
    match = pattern.match(code, offset)
    return match.end() if match else offset


def _end_of_brackets(code: str, offset: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(code, offset):
        depth += 1 if bracket[0] in "([{" else -1
        if depth == 0:
            return bracket.end()
    return len(code)


def without_markers(text: str) -> str:
    return _MARKER.sub("", text)


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @classmethod
    def in_file(cls, file: str, text: str, offset: int) -> "Place":
        return cls(file, text.count("\n", 0, offset) + 1)


class Expanded:
    """A simulator's preprocessed text of all sources."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._markers = [
            marker
            for marker in _MARKER.finditer(text)
            # A marker that is only quoted in a comment or a string has text before it.
            if not _QUOTING.search(text, text.rfind("\n", 0, marker.start()) + 1, marker.start())
        ]

    @cached_property
    def code(self) -> str:
        return code_of(self.text)

    def place(self, offset: int) -> Place:
        index = bisect_right(self._markers, offset, key=lambda marker: marker.end()) - 1
        if index < 0:
            return Place.in_file("source", self.text, offset)
        marker = self._markers[index]
        lines = max(self.text.count("\n", marker.end(), offset) - 1, 0)
        return Place(posixpath.normpath(marker[2]), int(marker[1]) + lines)

    def stretches(self) -> Iterator[tuple[str, int, int]]:
        """Each run of text from one file: the file, and offsets from its marker to the next."""
        ends = [marker.start() for marker in self._markers[1:]] + [len(self.text)]
        tidy = cache(posixpath.normpath)
        for marker, end in zip(self._markers, ends, strict=False):
            yield tidy(marker[2]), marker.start(), end
