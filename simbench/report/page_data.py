"""What the page's script draws from: a mark for each prediction, and details that it unpacks on a click."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

from simbench.core.model import Verdict
from simbench.core.results import Result
from simbench.report.designs import Designs
from simbench.report.entries import Entry, is_settled_by_proof, place_of
from simbench.report.folder import artifact_path, read_artifact
from simbench.report.rates import control_answer
from simbench.report.waves import excerpt

_MOST_CHARACTERS = {"diff": 20_000, "reply": 10_000, "log": 4_000}


def outcome_of(entry: Entry, row: Result) -> str:
    """The verdict, except where it does not tell whether the answer was right."""
    if row.verdict is Verdict.ERROR:
        return row.verdict
    if entry.sets_aside(row):
        return "set_aside"
    if is_settled_by_proof(row):
        return str(row.equivalence)
    if row.control:
        return {"declined": "no_alarm", "alarm": "false_alarm"}.get(control_answer(row), "no_answer")
    return row.verdict


def judge_answer(row: Result) -> str:
    return {True: "matched", False: "not matched", None: "unscored"}[row.judge.matched] if row.judge else ""


def page_data(entries: Sequence[Entry], designs: Designs) -> dict[str, Any]:
    selected = {name: each for entry in entries for name, each in entry.instances.items()}
    rows: dict[str, list[tuple[int, Result]]] = {name: [] for name in selected}
    for column, entry in enumerate(entries):
        for row in sorted(entry.rows, key=place_of):
            rows[row.instance_id].append((column, row))
    order = sorted(selected.values(), key=lambda e: (not rows[e.instance_id], e.example, e.instance_id))
    return {
        "entries": [
            {"name": each.name, "method": each.method, "task": each.task, "notes": each.notes}
            for each in entries
        ],
        "instances": [
            {
                "id": each.instance_id,
                "project": each.project,
                "scope": each.scope,
                "author": each.report_author,
                "reference": each.reference_author,
                "marks": [
                    [column, row.sample, outcome_of(entries[column], row), judge_answer(row)]
                    for column, row in rows[each.instance_id]
                ],
                # Samples of one instance are much alike, so together they pack well.
                "details": _packed(
                    [_details(entries[column], row, designs) for column, row in rows[each.instance_id]]
                ),
            }
            for each in order
        ],
    }


def _details(entry: Entry, row: Result, designs: Designs) -> dict[str, Any]:
    folder = entry.folders[place_of(row)]
    details = row.to_row()
    for field, most in _MOST_CHARACTERS.items():
        details[field] = _shortened(read_artifact(folder, row, field), most)
    if waveform := artifact_path(folder, row, "waveform"):
        top = entry.instances[row.instance_id].top
        details["waves"] = excerpt(waveform, top, designs.ports(row.instance_id), row.failed_at_ns)
    return details


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    gap = f"\n[{len(text) - most:,} characters are left out here; the results folder has them]\n"
    return text[: most // 2] + gap + text[-most // 2 :]


def _packed(value: object) -> str:
    return base64.b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()
