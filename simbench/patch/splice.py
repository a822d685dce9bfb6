"""Turn a located hunk into replacements of lines, written in the file's own style."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from simbench.patch.body import Piece, refuse_if_cut_off
from simbench.patch.changes import Repair
from simbench.patch.lines import content, ending_near, extend, indent, loose
from simbench.patch.source import Source


class Splice(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def spliced(lines: list[str], splices: Iterable[Splice]) -> str:
    new: list[str] = []
    done = 0
    for splice in sorted(splices):
        extend(new, lines[done : splice.start])
        for line in splice.lines:
            extend(new, [line])
        done = splice.end
    extend(new, lines[done:])
    return "".join(new)


def splices_of(source: Source, piece: Piece, start: int, repairs: set[Repair]) -> list[Splice]:
    lines = source.lines
    verbatim = lines[start : start + len(piece.old)] == piece.old
    runs: list[tuple[int, int, list[str]]] = []
    pairs: list[tuple[str, str]] = []  # each old line as the reply has it, and as the file does
    at, in_run = start, False
    for mark, line in piece.rows:
        if mark != "+" and not verbatim:
            is_blank = not loose(line)
            while not is_blank and at < len(lines) and not loose(lines[at]):
                at, in_run = at + 1, False
                repairs.add(Repair.BLANK_LINES)
            if at == len(lines) or (is_blank and loose(lines[at])):
                repairs.add(Repair.BLANK_LINES)
                continue
            pairs.append((line, lines[at]))
        if mark != " ":
            first, _, added = runs.pop() if in_run else (at, at, [])
            if mark == "+":
                added.append(line)
            runs.append((first, at + (mark == "-"), added))
        at, in_run = at + (mark != "+"), mark != " "
    refuse_if_cut_off(piece, source.path, reaches_end_of_file=at >= len(lines))
    repairs |= piece.repairs | {repair for pair in pairs if (repair := _difference(*pair))}
    if verbatim and (piece.old or not (lines or piece.hunk.crlf)):
        return [Splice(first, end, tuple(added)) for first, end, added in runs]
    restyle = _indentation(pairs)
    says_how_it_ends = any(not line.endswith("\n") for _, line in piece.rows)
    splices = []
    for first, end, added in runs:
        ending = ending_near(lines, first)
        new = [restyle(content(line)) + (ending if line.endswith("\n") else "") for line in added]
        if not pairs and new != added:
            repairs.add(Repair.LINE_ENDINGS)
        if new and lines and end == len(lines) and not lines[-1].endswith("\n") and not says_how_it_ends:
            new[-1] = content(new[-1])
        splices.append(Splice(first, end, tuple(new)))
    return splices


def _difference(written: str, found: str) -> Repair | None:
    if written == found:
        return None
    if content(written) == content(found):
        return (
            Repair.LINE_ENDINGS if written.endswith("\n") and found.endswith("\n") else Repair.FINAL_NEWLINE
        )
    return Repair.WHITESPACE if written.split() == found.split() else Repair.ENCODING


def _indentation(pairs: list[tuple[str, str]]) -> Callable[[str], str]:
    """How to indent an added line, where the reply has spaces for the file's tabs or the reverse."""
    seen = {(indent(written), indent(found)) for written, found in pairs if written.strip()}
    if any(written != found for written, found in seen):
        for width in (4, 8, 2, 3):
            for old, new in ((" " * width, "\t"), ("\t", " " * width)):
                if all(written.replace(old, new) == found for written, found in seen):
                    return lambda line: indent(line).replace(old, new) + line.lstrip(" \t")
    return str
