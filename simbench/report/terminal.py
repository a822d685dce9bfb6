"""The table that ends a run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any


def printable(text: str) -> str:
    """A model's text, unable to move the cursor or break a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for rates in summary["models"]:
        book = "" if rates["closed_book"] else ", not closed-book"
        level = "" if rates["level"] == "report" else f", {rates['level']} level"
        yield printable(f"{rates['model']} (method {rates['method']}, task {rates['task']}{level}{book})")
        for label, value in _rows(rates):
            yield f"  {label:<18} {value}"
        yield ""
    authors = Counter(each.get("reference_author") for each in summary["instances"])
    for author in filter(None, authors):
        yield printable(f"{authors[author]} of the selected instances have a {author} reference fix")


def _rows(rates: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    if rates["instances"]:
        yield "strict rate", f"{rates['strict_rate']:.1%} of {rates['instances']} instances"
    if rates["left_out"]:
        yield "left out", f"{rates['left_out']}; score all predictions for the rates that they count in"
    if rates["submitted"]:
        share = f"{rates['submitted_rate']:.1%} ({rates['resolved']} of {rates['submitted']})"
        yield "of submitted", f"{share}, {rates['resolved_with_repairs']} needed a repair"
    if rates["proved_instances"]:
        share = f"{rates['proved_rate']:.1%} of {rates['proved_instances']} instances"
        yield "proved", f"{share} that cannot be simulated, a lower bound"
    if rates["lenient_instances"]:
        yield "lenient rate", f"{rates['lenient_rate']:.1%} of {rates['lenient_instances']} instances"
    if rates["judge_unscored"]:
        yield "judge, unscored", f"{rates['judge_unscored']} left out of the judge's rates"
    if rates["control_instances"]:
        yield "false alarms", f"{rates['false_alarm_rate']:.1%} of {rates['control_instances']} fixed designs"
    if rates["control_no_answer_rate"]:
        yield (
            "no answer",
            f"{rates['control_no_answer_rate']:.1%} of the controls, left out of the false alarms",
        )
    if rates["set_aside"]:
        yield "set aside", f"{rates['set_aside']} that Task 3 cannot fairly count"
    if rates["examples_submitted"]:
        share = f"{rates['examples_resolved']} of {rates['examples_submitted']} resolved"
        yield "examples, apart", f"{share}, {rates['examples_with_repairs']} needed a repair"
    if rates["injected_instances"]:
        yield "injected, apart", f"{rates['injected_rate']:.1%} of {rates['injected_instances']} instances"
    yield from rates["verdicts"].items()
