"""A file of the design, and where given lines are in it."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property

from simbench.patch.errors import Budget, printable
from simbench.patch.lines import content, loose, split_lines

MANY = 20  # places, past which the search stops


class Source:
    def __init__(self, path: str, text: str, budget: Budget) -> None:
        self.path = path
        self.text = text
        self.lines = split_lines(text)
        self.budget = budget

    @cached_property
    def keys(self) -> list[str]:
        return list(map(loose, self.lines))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, key in enumerate(self.keys):
            places.setdefault(key, []).append(index)
        return places

    @cached_property
    def _filled(self) -> tuple[list[int], list[str]]:
        return [index for index, key in enumerate(self.keys) if key], [key for key in self.keys if key]

    def places_of(self, line: str) -> list[int]:
        return self._places.get(loose(line), [])

    def holds(self, lines: list[str], start: int) -> bool:
        """Whether the lines are at `start`, the same but for their endings."""
        here = self.lines[start : start + len(lines)] if start >= 0 else []
        return here == lines or list(map(content, here)) == list(map(content, lines))

    def find(self, lines: list[str]) -> list[int]:
        """Where the lines start, whatever their spacing."""
        keys = list(map(loose, lines))
        offset = self._rarest(keys)
        return self._matches(self.keys, keys, [at - offset for at in self._tried(keys[offset])])

    def find_across_blanks(self, lines: list[str]) -> list[int]:
        """Where the first line with text is, if blank lines on both sides are passed over."""
        keys = [key for key in map(loose, lines) if key]
        if not keys:
            return []
        indexes, filled = self._filled
        offset = self._rarest(keys)
        starts = [bisect_left(indexes, at) - offset for at in self._tried(keys[offset])]
        return [indexes[start] for start in self._matches(filled, keys, starts)]

    def _rarest(self, keys: list[str]) -> int:
        return min(range(len(keys)), key=lambda index: len(self._places.get(keys[index], ())))

    def _tried(self, key: str) -> list[int]:
        places = self._places.get(key, [])
        self.budget.spend(len(places))
        return places

    def _matches(self, within: list[str], keys: list[str], starts: list[int]) -> list[int]:
        found: list[int] = []
        for start in starts:
            self.budget.spend(len(keys) // 4 + 2)
            if start >= 0 and within[start : start + len(keys)] == keys:
                found.append(start)
                if len(found) == MANY:
                    break
        return found

    def nearest(self, lines: list[str], stated: int | None) -> tuple[int, int]:
        """The start at which most of the lines agree with the file, and the first of them that does not."""
        keys = list(map(loose, lines[:200]))
        votes: Counter[int] = Counter()
        for offset, key in enumerate(keys):
            if key and len(places := self._places.get(key, ())) <= 50:
                votes.update({at - offset: len(key) for at in places})
        if not votes:
            votes.update(self._most_alike(max(keys, key=len)))
        start = max(votes, key=lambda at: (votes[at], -abs(at - (stated or 0))), default=stated or 0)
        start = max(0, min(start, len(self.lines) - 1))
        here = [*self.keys[start : start + len(lines)], None]
        pairs = zip(map(loose, lines), here, strict=False)
        return start, next((offset for offset, (key, found) in enumerate(pairs) if key != found), 0)

    def _most_alike(self, key: str) -> list[int]:
        words = set(key.split())
        shared = {line: len(words.intersection(line.split())) for line in self._places}
        best = max(shared, key=shared.__getitem__, default="")
        return self._places[best] if shared.get(best) else []

    def excerpt(self, start: int, end: int) -> str:
        shown = range(max(start, 0), min(end, len(self.lines)))
        return "".join(
            f"{at + 1:6} | {printable(content(self.lines[at]).expandtabs(4), 200)}\n" for at in shown
        )
