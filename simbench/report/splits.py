"""The tables that set one part of the instances beside another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from simbench.report import rates
from simbench.report.comparisons import by_rate, relative_gain
from simbench.report.entries import Entry, Selected
from simbench.report.models_file import ModelsFile
from simbench.report.statistics import Rate, gap, rate_of
from simbench.report.table import Cell, Row, Table
from simbench.report.tokens import NO_TOKENIZER

LONGEST_SHORT_DESIGN = 3852  # tokens; HWFixBench's estimate of the most that hardware models trained on

_GAPS = ["gap", "relative gap"]
_GAP_NOTE = "The gap is the second rate less the first, in points, and then as a share of the first."
_UNSTATED = "not stated"
_FACTS = (
    ("project", "By project", _UNSTATED),
    ("bug_kind", "By kind of bug", _UNSTATED),
    ("effort", "By effort", _UNSTATED),
    ("reference_author", "By author of the reference", "upstream"),
)
_PLACES = {"low": -3, "medium": -2, "high": -1, _UNSTATED: 1}


def fact_tables(entries: Sequence[Entry]) -> Iterator[Table]:
    """A split by each fact of the manifest that any instance states."""
    for fact, title, otherwise in _FACTS:

        def part_of(instance: Selected, fact: str = fact, otherwise: str = otherwise) -> str:
            return getattr(instance, fact) or otherwise

        found = {part_of(each) for entry in entries for each in entry.instances.values()}
        if found != {otherwise}:
            parts = sorted(found, key=lambda part: (_PLACES.get(part, 0), part))
            rows = by_rate([row for entry in entries for row in _split(entry, parts, part_of)])
            note = (
                f"The instances of each {title.removeprefix('By ')} alone." if rows else "Nothing has a rate."
            )
            yield Table(fact, title, note, parts, rows, ["rate"], plotted=len(parts))


def cutoff_table(entries: Sequence[Entry], stated: ModelsFile) -> Table:
    title, parts = "By knowledge cutoff", ["before", "after", "undated"]
    if not any(stated.cutoff_of(entry.model) for entry in entries):
        return Table("cutoff", title, "No model has a stated cutoff. Give them in a file, with --models.")
    rows = by_rate([row for entry in entries for row in _split_by_date(entry, stated, parts)])
    note = f"Bugs fixed up to the model's stated cutoff, which it may have seen, and after it. {_GAP_NOTE}"
    return Table("cutoff", title, note, parts + _GAPS, rows, ["rate", "cutoff"], plotted=2)


def _split_by_date(entry: Entry, stated: ModelsFile, parts: Sequence[str]) -> list[Row]:
    cutoff = stated.cutoff_of(entry.model)
    if cutoff is None:
        return [_with_gaps(Row(entry, ["no cutoff"] * len(parts), ["", _UNSTATED]))]

    def side(instance: Selected) -> str:
        return (
            "undated" if instance.fixed_on is None else "before" if instance.fixed_on <= cutoff else "after"
        )

    return list(map(_with_gaps, _split(entry, parts, side, str(cutoff))))


def length_table(entries: Sequence[Entry], lengths: Mapping[str, int] | None) -> Table:
    title = "By design length"
    if lengths is None:
        return Table("length", title, NO_TOKENIZER)

    def size(instance: Selected) -> str:
        tokens = lengths.get(instance.instance_id)
        return "unknown" if tokens is None else "short" if tokens <= LONGEST_SHORT_DESIGN else "long"

    any_unknown = any(entry.instances.keys() - lengths.keys() for entry in entries)
    parts = ["short", "long", *["unknown"] * any_unknown]
    rows = by_rate([_with_gaps(row) for entry in entries for row in _split(entry, parts, size)])
    note = f"A short design has at most {LONGEST_SHORT_DESIGN:,} LLaMA-3 tokens in the files that are shown."
    return Table("length", title, f"{note} {_GAP_NOTE}", parts + _GAPS, rows, ["rate"], plotted=2)


def _with_gaps(row: Row) -> Row:
    first, second, *_ = row.cells
    gaps: list[Cell] = ["", ""]
    if isinstance(first, Rate) and isinstance(second, Rate):
        gaps = [gap(first, second), relative_gain(first, second, None)]
    return replace(row, cells=[*row.cells, *gaps])


def _split(
    entry: Entry, parts: Sequence[str], part_of: Callable[[Selected], str], *labels: str
) -> Iterator[Row]:
    for name, shares in rates.measures(entry).items():
        grouped: dict[str, list[float]] = {part: [] for part in parts}
        for instance_id, share in shares.items():
            grouped[part_of(entry.instances[instance_id])].append(share)
        yield Row(entry, [rate_of(each) or "no instances" for each in grouped.values()], [name, *labels])
