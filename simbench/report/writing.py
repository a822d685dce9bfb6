"""From results folders to the report's files."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import get_args

from simbench.core.model import InputError
from simbench.report.designs import Designs
from simbench.report.entries import Entry, Scope
from simbench.report.latex import latex_grid
from simbench.report.markdown import markdown_report, markdown_table
from simbench.report.models_file import ModelsFile
from simbench.report.page import html_report
from simbench.report.page_data import page_data
from simbench.report.plots import plots_of
from simbench.report.provenance import mismatches, provenance_lines
from simbench.report.runs import read_entries
from simbench.report.sections import sections_of
from simbench.report.spreadsheet import figures_csv, predictions_csv, table_csv
from simbench.report.swe_bench import FILE_PATTERN, swe_bench_reports
from simbench.report.table import Section
from simbench.report.terminal import printable
from simbench.suite import Suite
from simbench.suite.manifest import read_toml

_SWE_BENCH = "swe-bench"
_OWN_FILES = {
    _SWE_BENCH: [FILE_PATTERN],
    "tables": [f"{scope}-*.{kind}" for scope in get_args(Scope) for kind in ("csv", "tex")],
    "plots": [f"{scope}-*-task[123].svg" for scope in get_args(Scope)],
}


def write_report(
    folders: Sequence[Path],
    out: Path,
    suite: Suite,
    models: Path | None,
    ks: Sequence[int],
    compared: Sequence[str] = (),
    only: Collection[str] = (),
) -> str:
    """Gives the text for the terminal. Nothing is written unless all the input is sound."""
    stated = read_toml(models, ModelsFile) if models else ModelsFile()
    entries, designs = read_entries(folders), Designs(suite)
    if only and not (entries := [part for each in entries if (part := each.only(set(only))).rows]):
        raise InputError("select: these results have none of the selected instances")
    sections = sections_of(entries, stated, designs, ks, compared)
    data = page_data(_in_rank_order(entries, sections), designs)
    made_with = provenance_lines(entries)
    remarks = [*mismatches(entries), *stated.unused(entries), *designs.remarks()]
    files = {
        "report.html": html_report(sections, data, remarks, made_with),
        "report.md": markdown_report(sections, [*made_with, *remarks]),
        "figures.csv": figures_csv(sections),
        "predictions.csv": predictions_csv(entries),
        **dict(_table_files(sections, made_with)),
    }
    for name, report in swe_bench_reports(sections).items():
        files[f"{_SWE_BENCH}/{name}"] = json.dumps(report, indent=2) + "\n"
    for folder, patterns in _OWN_FILES.items():
        (out / folder).mkdir(parents=True, exist_ok=True)
        for earlier in [path for pattern in patterns for path in (out / folder).glob(pattern)]:
            earlier.unlink()
    for name, text in files.items():
        (out / name).write_bytes(text.encode("utf-8", "backslashreplace"))
    return "\n\n".join(_overview(sections, remarks, out))


def _table_files(sections: Sequence[Section], made_with: Sequence[str]) -> Iterator[tuple[str, str]]:
    for section in sections:
        for table in (each for each in section.tables if each.rows):
            stem, names = f"{section.name}-{table.name}", len(table.names) + len(table.labels)
            comments = [f"{table.title}. {table.note}", *made_with]
            yield f"tables/{stem}.tex", latex_grid(table.headings, table.texts(), names, comments)
            yield f"tables/{stem}.csv", table_csv(table)
            yield from ((f"plots/{stem}-task{task}.svg", plot) for task, plot in plots_of(table))


def _in_rank_order(entries: Sequence[Entry], sections: Sequence[Section]) -> list[Entry]:
    ranked = [(entry.key, entry.run) for section in sections for entry in section.entries]
    return sorted(entries, key=lambda entry: ranked.index((entry.key, entry.run)))


def _overview(sections: Sequence[Section], remarks: Sequence[str], out: Path) -> Iterator[str]:
    for section in sections:
        yield f"{section.title}\n\n{markdown_table(section.tables[0])}"
        for table in (each for each in section.tables if each.name == "proved"):
            yield f"{table.title}. {table.note}\n\n{markdown_table(table)}"
    yield from map(printable, remarks)
    yield f"report: {out / 'report.html'}, with Markdown, CSV, LaTeX, plots and SWE-bench's JSON beside it"
