"""From results folders to the report's files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from simbench.report.designs import Designs
from simbench.report.entries import Entry
from simbench.report.markdown import markdown_report, markdown_table
from simbench.report.models_file import ModelsFile
from simbench.report.page import html_report
from simbench.report.page_data import page_data
from simbench.report.runs import read_entries
from simbench.report.sections import sections_of
from simbench.report.spreadsheet import figures_csv, predictions_csv
from simbench.report.swe_bench import FILE_PATTERN, swe_bench_reports
from simbench.report.table import Section
from simbench.report.terminal import printable
from simbench.suite import Suite
from simbench.suite.manifest import read_toml

_SWE_BENCH = "swe-bench"


def write_report(
    folders: Sequence[Path], out: Path, suite: Suite, models: Path | None, ks: Sequence[int]
) -> str:
    """Gives the text for the terminal. Nothing is written unless all the input is sound."""
    stated = read_toml(models, ModelsFile) if models else ModelsFile()
    entries, designs = read_entries(folders), Designs(suite)
    sections = sections_of(entries, stated, designs, ks)
    data = page_data(_in_rank_order(entries, sections), designs)
    remarks = [*stated.unused(entries), *designs.remarks()]
    files = {
        "report.html": html_report(sections, data, remarks),
        "report.md": markdown_report(sections, remarks),
        "figures.csv": figures_csv(sections),
        "predictions.csv": predictions_csv(entries),
    }
    for name, report in swe_bench_reports(sections).items():
        files[f"{_SWE_BENCH}/{name}"] = json.dumps(report, indent=2) + "\n"
    (out / _SWE_BENCH).mkdir(parents=True, exist_ok=True)
    for earlier in (out / _SWE_BENCH).glob(FILE_PATTERN):
        earlier.unlink()
    for name, text in files.items():
        (out / name).write_bytes(text.encode("utf-8", "backslashreplace"))
    return "\n\n".join(_overview(sections, remarks, out))


def _in_rank_order(entries: Sequence[Entry], sections: Sequence[Section]) -> list[Entry]:
    ranked = [(entry.key, entry.run) for section in sections for entry in section.entries]
    return sorted(entries, key=lambda entry: ranked.index((entry.key, entry.run)))


def _overview(sections: Sequence[Section], remarks: Sequence[str], out: Path) -> Iterator[str]:
    for section in sections:
        yield f"{section.title}\n\n{markdown_table(section.tables[0])}"
    yield from map(printable, remarks)
    yield f"report: {out / 'report.html'}, with Markdown, CSV and SWE-bench's JSON beside it"
