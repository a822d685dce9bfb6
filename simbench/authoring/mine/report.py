"""The bug report of a mined instance."""

import re
from dataclasses import dataclass

from simbench.authoring.mine.anonymise import Anonymiser
from simbench.authoring.mine.history import Candidate

_FEWEST_WORDS = 30


@dataclass(frozen=True)
class Report:
    text: str
    source: str
    model: str | None = None
    original: str | None = None

    @property
    def is_vague(self) -> bool:
        return len(re.findall(r"\b[^\W\d]\w*", self.text)) < _FEWEST_WORDS


def report_of(candidate: Candidate, anonymise: Anonymiser) -> Report:
    """The issues if the tracker has them, as they were written without knowing the fix."""
    if candidate.issues:
        texts, source = [issue.text for issue in candidate.issues], "issue"
    else:
        texts, source = [candidate.text], "pull request" if candidate.pull else "commit message"
    return Report("\n\n".join(f"# {anonymise(text)}" for text in texts) + "\n", source)
