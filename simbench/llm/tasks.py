"""HWFixBench's three tasks as closed-book questions, with their ground truth."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simbench.core.model import CANARY, InputError, Level
from simbench.llm.text import fenced, valid_unicode
from simbench.patch import unified_diff
from simbench.scoring.candidate import fixed_design
from simbench.scoring.known_bugs import other_bugs
from simbench.suite import Instance, Suite
from simbench.suite.shown import Files, at_level, modules_under_test, shown_files

NO_MODIFICATION = "No modification needed."

_DIFF_FORM = (
    "Give the patch as one unified diff in a ```diff block, with `--- a/PATH` and `+++ b/PATH` lines and "
    "three lines of unchanged context around each change. Keep the existing ports of the module under test."
)
_UNSEEN = "Modules, packages and macros that are used but not shown exist elsewhere."
_INSTRUCTIONS = {
    1: "The hardware design has a functional bug. Write its bug report: a title, what goes wrong and when, "
    f"and what should happen instead. Report one bug, and give no patch. {_UNSEEN}",
    2: f"Fix the reported bug in the hardware design with a minimal patch. {_DIFF_FORM} {_UNSEEN}",
    3: "The hardware design may or may not have a functional bug. If it has none, answer exactly "
    f'"{NO_MODIFICATION}" If it has one, fix it with a minimal patch. {_DIFF_FORM} {_UNSEEN}',
}


@dataclass(frozen=True)
class Question:
    instance: Instance
    task: int
    control: bool  # Task 3 on the fixed design
    files: Mapping[str, str]
    which: Files = "changed"
    level: Level = "report"

    @property
    def instruction(self) -> str:
        return _INSTRUCTIONS[self.task]

    @property
    def report(self) -> str:
        return self.instance.report(self.level).strip() if self.task == 2 else ""

    @property
    def input(self) -> str:
        parts = [f"Bug report:\n{fenced(self.report, 'markdown')}"] if self.report else []
        if modules := ", ".join(f"`{name}`" for name in modules_under_test(self.instance)):
            parts.append(f"Module under test: {modules}")
        parts += [f"File: {path}\n{fenced(text, 'systemverilog')}" for path, text in self.files.items()]
        return "\n\n".join(parts)

    def alpaca(self) -> dict[str, Any]:
        return {
            "instance_id": self.instance.id,
            "task": self.task,
            "control": self.control,
            "level": self.level,
            "instruction": self.instruction,
            "input": self.input,
            "output": self._answer(),
            "canary": CANARY,
        } | ({"reference_author": author} if (author := self.instance.reference_author) else {})

    def _answer(self) -> str | None:
        """The same for all instances that make the same prompt."""
        if self.control or self.task == 2:
            return NO_MODIFICATION if self.control else ground_truth(self.instance, 2)
        held = sorted([self.instance, *other_bugs(self.instance, self.files)], key=lambda each: each.id)
        if self.task == 1:
            return "\n\n".join(dict.fromkeys(each.issue.strip() for each in held))
        alike = (each for each in held if _as_plain_text(shown_files(each, self.which)) == self.files)
        return next(filter(None, (ground_truth(each, 3) for each in alike)), None)


def ground_truth(instance: Instance, task: int) -> str | None:
    """The bug report, or the reference fix as a diff; None if there is no reference."""
    if task == 1:
        return instance.issue.strip()
    if not instance.has_reference:
        return None
    return valid_unicode(unified_diff(instance.design.editable, fixed_design(instance).editable))


def questions(
    suite: Suite,
    instance_ids: Sequence[str],
    tasks: Sequence[int],
    *,
    control: bool = False,
    files: Files = "changed",
    level: Level = "report",
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[Question]:
    """For the named instances, or all. A control needs a reference fix, and must hold no known bug."""
    if control and 3 not in tasks:
        raise InputError("--control belongs to Task 3; add --task 3")
    if level == "symptom":
        if set(tasks) != {2}:
            raise InputError("--level symptom belongs to Task 2, the only one with a report")
        files = "all"
    for instance in at_level(suite, instance_ids, level):
        if not instance.is_downloaded:
            say(f"downloading the sources of {instance.id}")
        shown = shown_files(instance, files)
        for task in dict.fromkeys(tasks):
            yield Question(instance, task, False, _as_plain_text(shown), files, level)
        if control and instance.has_reference:
            # The same files as the buggy question, so that their choice tells nothing.
            hidden = instance.design.files.keys() - shown.keys()
            fixed = {path: text for path, text in fixed_design(instance).files.items() if path not in hidden}
            if held := other_bugs(instance, fixed):
                say(f"{instance.id} has no control: with its fix, it still has the bug of {held[0].id}")
            else:
                yield Question(instance, 3, True, _as_plain_text(fixed), files)


def _as_plain_text(files: Mapping[str, str]) -> dict[str, str]:
    return {path: valid_unicode(files[path]).replace("\r\n", "\n") for path in sorted(files)}
