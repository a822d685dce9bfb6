"""Apply, to one file, all the changes that a reply has for it."""

import re
from contextlib import suppress

from simbench.patch.body import Piece, read_hunk
from simbench.patch.changes import Change, Form, Repair
from simbench.patch.errors import PatchError
from simbench.patch.lines import content, loose
from simbench.patch.locate import Ambiguous, NotFound, is_as_stated, locate
from simbench.patch.source import Source
from simbench.patch.splice import Splice, spliced, splices_of

_CHANGES_READ_BOTH_WAYS = 16  # each costs a pass over the file


def place(source: Source, change: Change) -> tuple[list[Splice], set[Repair]]:
    pieces = _pieces(source, change)
    repairs: set[Repair] = set()
    splices: list[Splice] = []
    for piece, start in zip(pieces, locate(source, pieces), strict=True):
        splices += splices_of(source, piece, start, repairs)
        if change.form is Form.DIFF and start != piece.stated:
            repairs.add(Repair.LINE_NUMBERS)
    return splices, repairs


def _pieces(source: Source, change: Change) -> list[Piece]:
    pieces = [piece for hunk in change.hunks for piece in read_hunk(hunk, change.form, source)]
    return [_widened(source, piece) for piece in pieces] if change.form is Form.SEARCH else pieces


def _widened(source: Source, piece: Piece) -> Piece:
    """A SEARCH for part of a line, which the file has just once, as one for that whole line."""
    if len(piece.old) != 1 or not (part := piece.old[0].strip()) or source.places_of(part):
        return piece
    source.budget.spend(len(source.text) // 20)
    if source.text.count(part) != 1 or not piece.changes:
        return piece
    at = source.text.index(part)
    line = source.lines[source.text.count("\n", 0, at)]
    before, _, after = line.partition(part)
    new = "".join(text for mark, text in piece.rows if mark != "-").strip()
    splits_a_word = any(
        re.fullmatch(r"[\w$]{2}", edge) for edge in (before[-1:] + part[0], part[-1] + after[:1])
    )
    if splits_a_word or "//" in before or ("//" in new and after.partition("//")[0].strip()):
        return piece
    added = [("+", content(text) + "\n") for text in content(before + new + after).split("\n")]
    return Piece(piece.hunk, [("-", content(line) + "\n"), *added])


class Editor:
    """A later change may be written against the file as it was, or as the earlier ones leave it."""

    def __init__(self, source: Source) -> None:
        self.repairs: set[Repair] = set()
        self._seen: set[tuple[object, ...]] = set()
        self._rebase(source)

    def text(self) -> str:
        return spliced(self._base.lines, self._splices)

    def apply(self, change: Change) -> None:
        signature = tuple((hunk.start, hunk.anchor, loose("".join(hunk.lines))) for hunk in change.hunks)
        repeated = signature in self._seen
        self._seen.add(signature)
        if not self._splices:
            self._add(*place(self._base, change))
        elif repeated and not (len(self._seen) > 1 and change.marked("-") and self._follows_on(change)):
            self.repairs.add(Repair.DUPLICATE)
        else:
            self._apply_later(change)

    def _apply_later(self, change: Change) -> None:
        try:
            splices, repairs = place(self._base, change)
        except (NotFound, Ambiguous) as error:
            if isinstance(error, Ambiguous) and change.form is Form.DIFF and not self._follows_on(change):
                raise  # it may be a second version for the place already changed, not one for the other
            current = self._current()
            with suppress(NotFound, Ambiguous):
                placed = place(current, change)
                self._rebase(current)
                return self._add(*placed)
            raise error from None
        careful = len(self._seen) <= _CHANGES_READ_BOTH_WAYS
        if self._splices.issuperset(splices) or (
            careful and spliced(self._base.lines, splices) == self.text()
        ):
            self.repairs.add(Repair.DUPLICATE)
        elif careful and (current_too := self._follows_on(change)):
            later, later_repairs = place(current_too, change)
            clashes = any(self._clashes(splice) for splice in splices if splice not in self._splices)
            if Repair.LINE_NUMBERS not in repairs and (clashes or not self._splices.isdisjoint(splices)):
                return self._add(splices, repairs)  # a second version, not a next step
            if Repair.LINE_NUMBERS not in repairs and spliced(current_too.lines, later) != spliced(
                self._base.lines, self._splices.union(splices)
            ):
                raise PatchError(f"{self._base.path}: a second diff fits both before and after the first")
            self._rebase(current_too)
            self._add(later, later_repairs)
        else:
            self._add(splices, repairs)

    def _follows_on(self, change: Change) -> Source | None:
        """The file as changed so far, if the change is a next commit with exactly the right numbers."""
        if change.form is not Form.DIFF or any(hunk.start is None for hunk in change.hunks):
            return None
        current = self._current()
        with suppress(PatchError):
            if is_as_stated(current, _pieces(current, change)):
                return current
        return None

    def _current(self) -> Source:
        text = self.text()
        self._base.budget.spend(len(text))
        return Source(self._base.path, text, self._base.budget)

    def _rebase(self, source: Source) -> None:
        self._base = source
        self._splices: set[Splice] = set()
        self._taken: set[int] = set()

    def _clashes(self, splice: Splice) -> bool:
        return not self._taken.isdisjoint(_footprint(splice))

    def _add(self, splices: list[Splice], repairs: set[Repair]) -> None:
        self.repairs |= repairs
        for splice in splices:
            if splice in self._splices:
                self.repairs.add(Repair.DUPLICATE)
            elif self._clashes(splice):
                raise PatchError(
                    f"{self._base.path}:{splice.start + 1}: this is changed in two different ways",
                    log=self._base.excerpt(splice.start - 3, splice.start + 4),
                )
            else:
                self._splices.add(splice)
                self._taken.update(_footprint(splice))


def _footprint(splice: Splice) -> range:
    """Odd numbers are lines, and even ones the boundaries between them, where insertions go."""
    if splice.start == splice.end:
        return range(2 * splice.start, 2 * splice.start + 1)
    return range(2 * splice.start + 1, 2 * splice.end)
