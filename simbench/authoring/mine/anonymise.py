"""Takes people's names, addresses and handles out of a report."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from simbench.suite.git import Commit

_TRAILER = re.compile(r"\n[ \t*]*(?:[\w-]+-by|signed-off|cc|author|change-id) *:(.*)", re.IGNORECASE)
_CAPITALISED = r"[^\W\da-z_][^\W\dA-Z_]+\b"
_BEFORE_A_NAME = (
    r"thanks?(?: you| to)?|(?:reported|found|spotted|suggested|discovered|noticed|pointed out) by"
    r"|hi|hello|dear|regards|cheers"
)
_NO_NAME = r"The|This|That|When|There|All|Team|For|In|It|We|World"
_REPLACEMENTS = {
    r"!\[[^]\n]*\]\([^)\n]*\)|<img [^>\n]*>": "[image]",
    r"\b(?:[a-z]+://|www\.|git(?:hub|lab)\.com/)[^\s<>()\"']*[^\s<>()\"'.,;]": "[link]",
    r"<?(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}>?": "[address]",
    r"(?<![\w.-])[\w.-]+@[\w.-]+(?=:[~/]| [^\s\]]+\][$#])": "[address]",  # in a shell's prompt
    # An IP address, but not a section of a standard, such as 3.1.6.12.
    r"(?<![\w.])\d{2,3}(?:\.\d{1,3}){3}(?!\w|\.\d)": "[address]",
    r"((?:/home|/Users|\\Users)[/\\])[\w.-]+": r"\1[name]",
    # A handle, but not an event control or a time.
    r"(?<![\w@])(?<!always )@(?!posedge|negedge)[A-Za-z][\w-]*(?:[./][a-z][\w-]*)?": "[name]",
    rf"\b((?:(?i:{_BEFORE_A_NAME}),? +|(?i:regards|cheers),\s+|(?i:reported by)\s+)[\"'*]*)"
    rf"(?!(?:{_NO_NAME})\b){_CAPITALISED}": r"\1[name]",
}
_WORD = re.compile(r"[^\W\d_](?:[\w-]*\w)?")
# Names that are also words, in a history too short to show it.
_ALSO_WORDS = "will may max mark bill grant long page bit read van root admin user test build bot github the"


class Anonymiser:
    """Knows the names of everyone in a history, and more `handles`."""

    def __init__(self, history: Sequence[Commit], handles: Iterable[str] = ()) -> None:
        trailers = (each for commit in history for each in _TRAILER.findall(commit.message))
        people = {each.partition("<")[0] for each in trailers if "<" in each}
        people.update(handles, *(commit.people for commit in history))
        names = [words for name in people if (words := _WORD.findall(name))]
        ordinary = _ordinary_words(history)

        full = {r"[\s.,]+".join(map(re.escape, name)) for name in names if len(name) > 1}
        longest_first = "|".join(sorted(full, key=len, reverse=True))
        self._full_names = re.compile(rf"\b(?:{longest_first or '(?!)'})\b", re.IGNORECASE)
        # A part of a name counts only with its capital; a name of one word is a handle, in any case.
        parts = (word for name in names for word in name if len(word) > 2 and word.lower() not in ordinary)
        self._parts = {word.capitalize() if word.islower() or word.isupper() else word for word in parts}
        self._handles = {name[0].lower() for name in names if len(name) == 1 and len(name[0]) > 2} - ordinary

    def __call__(self, text: str) -> str:
        text = _TRAILER.sub("", text)
        for pattern, replacement in _REPLACEMENTS.items():
            text = re.sub(pattern, replacement, text)
        text = _WORD.sub(self._word, self._full_names.sub("[name]", text))
        # What follows a name with a capital is taken for the surname.
        return re.sub(rf"\[name\](?: (?:\[name\]|{_CAPITALISED}))+", "[name]", text).strip()

    def _word(self, match: re.Match[str]) -> str:
        return "[name]" if match[0] in self._parts or match[0].lower() in self._handles else match[0]


def _ordinary_words(history: Sequence[Commit]) -> set[str]:
    subjects = (commit.message.partition("\n")[0] for commit in history if len(commit.parents) < 2)
    used = Counter(word for subject in subjects for word in set(_WORD.findall(subject)))
    return {word for word, count in used.items() if count > 2 and word.islower()} | set(_ALSO_WORDS.split())
