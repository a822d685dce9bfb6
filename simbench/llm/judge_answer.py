"""Read MATCHED or NOT_MATCHED out of a judge's answer, or find that it cannot be read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from simbench.patch.errors import printable
from simbench.patch.reply import answer_of

_REASON_CHARACTERS = 600
_MARKUP = re.compile(r"\\(?:boxed|text\w*)|</?(?:b|strong|em|p|answer|verdict)>|[`\\]|\*\*+|\B\*\b|\b\*\B")
_WORD = re.compile(
    r"(?<![^\W_])(?P<negated>(?:not|non|un|mis)[\s_\u2010-\u2015-]{0,4})?matched(?!_*+[^\W_])", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"\n|(?<!\d)[.!?] ")
_LABEL = r"(?:verdict|answer|result|conclusion|decision|judge?ment|evaluation|assessment|status|output)"
# All that may stand before a stated verdict in its sentence. A quotation is not the judge's own word.
_LEAD_IN = re.compile(
    r"(?! *> )[\W_]*+(?:\d[.)][\W_]*+)?(?:(?:so|thus|hence|therefore|overall),? )?"
    rf"(?:(?:(?:the|my|final|overall|correct) )*{_LABEL}(?: is| would be| should be)?|I answer|I conclude)?"
    r"[\W_]*+",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\w.*(?:\b(?:is|are|as|so|thus|hence|therefore)|[:\u2013\u2014\u2192-])[\W_]*$")
_DOUBT = re.compile(
    r"n['\u2019]t\b|\b(?:not|cannot|never|if|whether|unless|says?|claims?|asks?|tells?)\b", re.IGNORECASE
)
# After the word, these show that it is being discussed, hedged or denied.
_NOT_A_VERDICT = re.compile(
    r"[\"'_\]) ]*(?:[?/]|(?:or|vs|if|would|means|requires|only|is)\b)"
    r"|(?i:[^\w\n]*(?:no|false|partially|partly) *(?:[.,;})\n]|$))"
)
_STANDS_ALONE = re.compile(r"_* *(?:[^\w ]|$)")


class _Verdict(NamedTuple):
    matched: bool
    stated: bool  # on its own or after a label, and not just the end of a sentence
    sentence_start: int
    end: int


def read_answer(answer: str, *, cut_off: bool = False) -> tuple[bool | None, str]:
    """The verdict and its reason. None where there is no verdict, or there are two that disagree."""
    text = _MARKUP.sub("", answer_of(answer))
    every = list(_verdicts(text))
    found = [each for each in every if each.stated] or every
    # Unless it came first, a verdict in an unfinished answer may be only a step in the reasoning.
    unfinished = cut_off and found and (not found[0].stated or text[: found[0].sentence_start].strip())
    if len({each.matched for each in found}) != 1 or unfinished:
        cause = "cut off" if cut_off else "unreadable"
        return None, f"the judge's answer is {cause}: {_one_line(answer) or 'it is empty'}"
    first = found[0]
    after = re.sub(r"(?i)^[\W_]*(?:(?:reason|explanation)\W*:[\W_]*)?", "", text[first.end :])
    return first.matched, _one_line((after or text[: first.sentence_start]) if first.stated else text)


def _verdicts(text: str) -> Iterator[_Verdict]:
    for word in _WORD.finditer(text):
        before = _SENTENCE_END.split(text[max(word.start() - 300, 0) : word.start()])[-1]
        after = text[word.end() : word.end() + 100]
        in_capitals = word[0].endswith("MATCHED")
        if _NOT_A_VERDICT.match(after) or not (in_capitals or _STANDS_ALONE.match(after)):
            continue
        stated = bool(_LEAD_IN.fullmatch(before))
        if stated or (in_capitals and _CONCLUDES.search(before) and not _DOUBT.search(before)):
            yield _Verdict(not word["negated"], stated, word.start() - len(before), word.end())


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()), _REASON_CHARACTERS)
