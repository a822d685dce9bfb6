"""What a scoring run is to do: the predictions, their item names, and the baseline's verdicts."""

import json
import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from pydantic import TypeAdapter

from simbench.authoring.gate.diffs import instances_touched
from simbench.core.files import read_user_text
from simbench.core.model import Edit, InputError, Patch, Verdict
from simbench.core.results import Prediction, Result
from simbench.report.folder import SUMMARY, read_artifact, read_results
from simbench.report.runs import read_selection
from simbench.scoring.selection import select
from simbench.suite import Suite
from simbench.suite.predictions import load_predictions

_DIFFS = (".diff", ".patch")
_EDITS = "edits.json"
_SAVED_EDITS = TypeAdapter(list[Edit])


@dataclass(frozen=True)
class Plan:
    predictions: list[Prediction]
    baseline: dict[str, Verdict] | None  # by item name
    of_references: bool = False  # each patch is filled in when it is scored, as that may take a download
    # Where the predictions are the baseline's, so is the selection.
    instance_ids: frozenset[str] | None = None
    left_out: list[Prediction] = field(default_factory=list)
    of_diffs: bool = False  # a team's own, and not a model's rows


def make_plan(patches: str | None, here: Path, suite: Suite, baseline: Path | None) -> Plan:
    """Raises for any mistake in the input, so that it stops the run before anything is simulated."""
    earlier = read_results(baseline) if baseline else []
    instance_ids, left_out = None, list[Prediction]()
    if patches is None:
        assert baseline
        out = baseline if baseline.is_dir() else baseline.parent
        if (out / SUMMARY).is_file():
            selected, left_out = read_selection(out)
            instance_ids = frozenset(each.instance_id for each in selected) | {
                row.instance_id for row in earlier
            }
        predictions: list[Prediction] = []
        for result in earlier:
            prediction = _from_result(result, out, suite)
            (left_out if _has_lost_its_edits(prediction, result) else predictions).append(prediction)
    elif patches == "reference":
        predictions = [Prediction(each.id, (), "reference") for each in suite.values() if each.has_reference]
    else:
        predictions = _from_file(here / Path(patches).expanduser(), suite)
    if not predictions:
        raise InputError(f"{patches or baseline}: there is nothing to score")
    list(suite.values())  # every manifest is read, as every instance counts in the strict rate
    verdicts = {item_name(each): each.verdict for each in earlier} if baseline else None
    path = here / Path(patches or "").expanduser()
    of_diffs = patches not in (None, "reference") and (path.is_dir() or path.suffix.lower() in _DIFFS)
    return Plan(predictions, verdicts, patches == "reference", instance_ids, left_out, of_diffs)


def narrowed(plan: Plan, suite: Suite, selection: str | None) -> Plan:
    """Predictions for other instances are passed over, and count in no rate."""
    if not selection:
        return plan
    names = frozenset(select(suite, selection))
    if not (kept := [each for each in plan.predictions if each.instance_id in names]):
        raise InputError(f"select: no prediction is for an instance with {selection}")
    return replace(plan, predictions=kept, instance_ids=names & (plan.instance_ids or names))


def _from_file(path: Path, suite: Suite) -> list[Prediction]:
    is_named = path.stem.lower() in map(str.lower, suite)
    if path.suffix.lower() in _DIFFS and path.is_file() and not is_named:
        owner, reply = path.resolve().parent.name, read_user_text(path)
        names = (
            [owner] if owner in suite else list(suite) if len(suite) == 1 else instances_touched(suite, reply)
        )
        if not names:
            raise InputError(
                f"{path}: no instance holds a file that it changes; name it <instance_id>{path.suffix}"
            )
        return [Prediction(name, reply, model=path.stem) for name in names]
    return load_predictions(path, list(suite))


def save_edits(out: Path, result: Result, patch: Patch) -> None:
    """Edits that gave no reply are kept as they are, so that a baseline can score them again."""
    if patch and not isinstance(patch, str) and not result.reply and result.artifacts:
        (out / result.artifacts / _EDITS).write_text(json.dumps([vars(edit) for edit in patch]))


def _saved_patch(out: Path, result: Result) -> Patch:
    path = out / (result.artifacts or "") / _EDITS
    try:
        if path.is_file():
            return tuple(_SAVED_EDITS.validate_python(json.loads(path.read_bytes())))
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged; name the predictions with --patches") from None
    return read_artifact(out, result, "reply")


def _has_lost_its_edits(prediction: Prediction, result: Result) -> bool:
    """An empty reply cannot have had this verdict. Older results kept no edits that were refused."""
    is_read = result.task != 1 and not result.cut_off
    return is_read and not prediction.patch and result.verdict not in (Verdict.NO_PATCH, Verdict.ERROR)


def _from_result(result: Result, out: Path, suite: Suite) -> Prediction:
    if not (result.artifacts and (out / result.artifacts).is_dir()):
        raise InputError(
            f"the replies are no longer beside the results in {out}; name the predictions with --patches"
        )
    facts = {each.name: getattr(result, each.name) for each in fields(Prediction)[2:]}  # all but id and patch
    return Prediction(suite[result.instance_id].id, _saved_patch(out, result), **facts)


def item_name(row: Prediction | Result) -> str:
    """Unique for a prediction, and the same wherever its file lies."""
    parts = [
        _escaped(row.model),
        _escaped(row.method),
        f"task{row.task}",
        *[row.level] * (row.level != "report"),
        *["control"] * row.control,
        str(row.sample),
    ]
    return f"{row.instance_id}[{':'.join(parts)}]"


def _escaped(text: str) -> str:
    return re.sub(r"[^\w./+-]", lambda found: f"%{ord(found[0]):02x};", text, flags=re.ASCII) or "%"
