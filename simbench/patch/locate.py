"""Decide where each hunk belongs, or that this cannot be known."""

import re

from simbench.patch.body import Piece
from simbench.patch.errors import PatchError, printable
from simbench.patch.lines import content, loose
from simbench.patch.source import MANY, Source


class NotFound(PatchError):
    """A hunk's lines are nowhere in the file."""


class Ambiguous(PatchError):
    """A hunk fits several places."""


def is_as_stated(source: Source, pieces: list[Piece]) -> bool:
    return all(
        piece.stated is not None
        and piece.stated <= len(source.lines)
        and source.holds(piece.old, piece.stated)
        for piece in pieces
    )


def locate(source: Source, pieces: list[Piece]) -> list[int]:
    """The index in the file of each piece's first old line."""
    if is_as_stated(source, pieces):
        fits = [[piece.stated or 0] if piece.old else [] for piece in pieces]
    else:
        fits = [_fits(source, piece) if piece.old else [] for piece in pieces]
    # Line numbers settle a doubt only if every hunk that is not in doubt is off by the same amount.
    drifts = {
        places[0] - piece.stated
        for piece, places in zip(pieces, fits, strict=True)
        if len(places) == 1 and piece.stated is not None
    } or {0}
    starts: list[int] = []
    growth = 0
    for piece, places in zip(pieces, fits, strict=True):
        if not piece.old:
            starts.append(_without_context(source, piece, growth, trusted=drifts == {0}))
        elif len(places) == 1 or not piece.changes:
            starts.append(places[0])
        else:
            starts.append(_settle(source, piece, places, drifts))
        growth += sum((mark == "+") - (mark == "-") for mark, _ in piece.rows)
    return starts


def _fits(source: Source, piece: Piece) -> list[int]:
    old = piece.old
    # An empty last line may only be the space before the next header, so it must not pick a place.
    while len(old) > 1 and not content(old[-1]) and piece.rows[len(old) - len(piece.old) - 1][0] == " ":
        old = old[:-1]
        if len(piece.old) - len(old) == 3:
            break
    places = source.find(old) or source.find_across_blanks(old)
    if not places:
        raise _not_found(source, piece)
    if 1 < len(places) < MANY and any(source.holds(old, at) for at in places):
        # Another depth of indentation rules a place out. Tabs for spaces do not: models swap them.
        return [
            at for at in places if at == piece.stated or _is_as_deep(source.lines[at : at + len(old)], old)
        ]
    return places


def _is_as_deep(lines: list[str], written: list[str]) -> bool:
    return all(
        a.rstrip() == b.rstrip() or "\t" in a + b or not (a + b).isascii()
        for a, b in zip(lines, written, strict=False)
    )


def _settle(source: Source, piece: Piece, places: list[int], drifts: set[int]) -> int:
    keys = list(map(loose, piece.old))

    def fits(at: int) -> bool:
        return at >= 0 and source.keys[at : at + len(keys)] == keys

    chosen: list[int] = []
    if piece.stated is not None and len(drifts) == 1:
        at = piece.stated + min(drifts)
        contested = at != piece.stated and fits(piece.stated)
        outdone = not _is_as_deep(source.lines[at : at + len(keys)], piece.old) and any(
            source.holds(piece.old, other) for other in places
        )
        chosen = [at] if fits(at) and not contested and not outdone else []
    elif piece.hunk.at_end_of_file:
        chosen = [at for at in [len(source.lines) - len(keys)] if fits(at)]
    elif piece.stated is None and len(places) < MANY:
        chosen = _under_anchor(source, piece.hunk.anchor, places)
    if len(chosen) == 1:
        return chosen[0]
    listed = ", ".join(str(at + 1) for at in places[:5]) + (" and more" if len(places) > 5 else "")
    raise Ambiguous(
        f"{source.path}:{places[0] + 1}: a hunk fits at lines {listed}, and no line number settles which",
        log="\n".join(source.excerpt(at - 2, at + min(len(keys), 20) + 2) for at in places[:5]),
    )


def _under_anchor(source: Source, anchor: str, places: list[int]) -> list[int]:
    """The places between the line that `@@ text` names and the next line that starts as it does."""
    anchor = loose(anchor)[:200]
    if not (word := re.match(r"\w+", anchor)):
        return []
    source.budget.spend(len(source.text) // 4)
    peers = [at for at, key in enumerate(source.keys) if key.startswith(word[0])]
    named = [at for at in peers if re.match(rf"{re.escape(anchor)}(?!\w)", source.keys[at])]
    if len(named) != 1:
        return []
    end = next((at for at in peers if at > named[0]), len(source.lines))
    return [at for at in places if named[0] <= at < end]


def _without_context(source: Source, piece: Piece, growth: int, trusted: bool) -> int:
    """Only the header places a bare insertion, so all four of its numbers must agree."""
    if not source.lines or not piece.rows:
        return 0
    if piece.hunk.at_end_of_file:
        return len(source.lines)
    at = piece.stated
    is_sound = trusted and piece.missing == (0, 0)
    if at is not None and is_sound and at <= len(source.lines) and piece.hunk.new_start == at + growth + 1:
        return at
    raise Ambiguous(f"{source.path}: a hunk adds lines with no context, and no sound line number places it")


def _not_found(source: Source, piece: Piece) -> NotFound:
    start, offset = source.nearest(piece.old, piece.stated)
    new = [line for mark, line in piece.rows if mark != "-"]
    adds = any(mark == "+" and line.strip() for mark, line in piece.rows)
    hint = " (the hunk is reversed, or already applied)" if adds and source.find(new) else ""
    window = slice(max(offset - 10, 0), offset + 10)
    expected = "".join(
        f"       | {printable(content(line).expandtabs(4), 200)}\n" for line in piece.old[window]
    )
    nearest = source.excerpt(start + window.start - 2, start + min(window.stop, len(piece.old)) + 2)
    return NotFound(
        f"{source.path}:{min(start + offset + 1, len(source.lines)) or 1}: the file does not have this line "
        f"of a hunk here{hint}: {printable(piece.old[offset].strip()) or '(a blank line)'}",
        log=f"The hunk expects:\n{expected}The nearest lines of {source.path}:\n{nearest}",
    )
