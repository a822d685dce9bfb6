"""A reply in, files and repairs out."""

from collections.abc import Mapping
from dataclasses import dataclass

from unidiff import PatchSet, UnidiffParseError

from simbench.model import Verdict
from simbench.patch.errors import PatchError
from simbench.patch.lines import split_lines
from simbench.patch.render import unified_diff

MAX_REPLY_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Applied:
    files: dict[str, str]
    repairs: tuple[str, ...]
    ignored_files: tuple[str, ...]
    diff: str


def apply_patch(files: Mapping[str, str], reply: str, *, repair: bool = True) -> Applied:
    if len(reply) > MAX_REPLY_BYTES:
        raise PatchError("the reply is too long", Verdict.OVER_LIMIT)
    try:
        patch = PatchSet(split_lines(reply))
    except UnidiffParseError as error:
        raise PatchError(str(error)) from None
    after, ignored = dict(files), []
    for each in patch:
        if each.path not in files:
            ignored.append(each.path)
            continue
        old, new, done = split_lines(files[each.path]), [], 0
        for hunk in each:
            rows: list[tuple[str, str]] = []
            for line in hunk:
                if line.line_type == "\\":
                    rows[-1] = rows[-1][0], rows[-1][1][:-1]
                else:
                    rows.append((line.line_type, line.value))
            start = hunk.source_start - bool(hunk.source_length)
            if old[start : start + hunk.source_length] != [
                text for kind, text in rows if kind in " -" and kind
            ]:
                raise PatchError(f"{each.path}:{start + 1}: the hunk's lines are not in the file")
            new += old[done:start] + [text for kind, text in rows if kind in (" ", "+")]
            done = start + hunk.source_length
        after[each.path] = "".join(new + old[done:])
    if after == files:
        raise PatchError("the reply does not change the design", Verdict.NO_PATCH, "", tuple(ignored))
    return Applied(after, (), tuple(ignored), unified_diff(files, after))
