"""Read predictions in the shapes that people have them."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from simbench.core.files import read_user_text
from simbench.core.model import InputError, Level, Patch, cause_of, suggestion
from simbench.core.results import Prediction
from simbench.suite.fixes import EditTable
from simbench.suite.manifest import describe, lower

_DIFF_SUFFIXES = (".diff", ".patch")
# SWE-bench's name comes first, and wins over CVDP's and Alpaca's.
_ID_FIELDS = ("instance_id", "id")
_MODEL_FIELDS = ("model_name_or_path", "model")
_PATCH_FIELDS = ("model_patch", "completion", "output")
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")  # files joined with `cat` keep their BOMs


class _Object(dict[str, Any]):
    """A JSON object with all its pairs, as a plain dict drops all but the last value of a repeated key."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _constant(name: str) -> float | None:
    """Pandas writes NaN for a missing value."""
    return None if name == "NaN" else float(name)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _count(value: object) -> int | None:
    """Other tools use these names for other things, which is no reason to refuse a prediction."""
    return int(found[1]) if (found := re.fullmatch(r"(\d{1,12})(?:\.0)?", str(value))) else None


_Count = Annotated[int | None, BeforeValidator(_count)]


class _Options(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    model_name_or_path: str = "unknown"
    method: str = "plain"
    task: Annotated[int, Field(ge=1, le=3), BeforeValidator(_not_boolean)] = 2
    sample: Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)] | None = None
    control: bool = False
    closed_book: bool = True
    cut_off: bool = False
    level: Annotated[Level, BeforeValidator(lower)] = "report"
    answers_hidden: bool | None = None
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    asked_with: str | None = None
    edits: tuple[EditTable, ...] | None = None


_KNOWN_FIELDS = frozenset({*_ID_FIELDS, *_MODEL_FIELDS, *_PATCH_FIELDS, *_Options.model_fields})
_UNNUMBERED = -1


def load_predictions(path: Path, instance_ids: Collection[str]) -> list[Prediction]:
    """The predictions in a JSON or JSON Lines file, a diff or a folder of diffs, in input order."""
    ids = _Ids(instance_ids)
    try:
        if path.is_dir():
            rows = [_diff_row(file, ids) for file in sorted(path.iterdir()) if _is_diff(file)]
        elif _is_diff(path):
            rows = [_diff_row(path, ids)]
        else:
            rows = list(_json_rows(path, ids))
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
    if not rows:
        wanted = "files named <instance_id>.diff or .patch" if path.is_dir() else "predictions"
        raise InputError(f"{path}: holds no {wanted}")
    return _numbered(rows)


class _Ids:
    def __init__(self, instance_ids: Collection[str]) -> None:
        self.exact = frozenset(instance_ids)
        self._folded: dict[str, list[str]] = defaultdict(list)
        for each in sorted(self.exact):
            self._folded[each.lower()].append(each)

    def resolve(self, written: str) -> str:
        if written in self.exact:
            return written
        alike = self._folded.get(written.strip().lower(), [])
        if len(alike) != 1:
            raise ValueError(
                f"unknown instance {written[:200]!r}{suggestion(written[:200], sorted(self.exact))}"
            )
        return alike[0]


def _is_diff(path: Path) -> bool:
    return path.suffix.lower() in _DIFF_SUFFIXES and not path.name.startswith(".")


def _diff_row(path: Path, ids: _Ids) -> Prediction:
    text = read_user_text(path)
    try:
        return Prediction(ids.resolve(path.stem), text, sample=_UNNUMBERED)
    except ValueError as error:
        raise InputError(f"{path}: a diff must be named <instance_id>{path.suffix}: {error}") from None


def _json_rows(path: Path, ids: _Ids) -> Iterator[Prediction]:
    for line, value in _json_values(path):
        for place, key, fields in _entries(value, f":{line}", ids):
            try:
                yield _row(fields, key, ids)
            except ValidationError as error:
                raise InputError(f"{path}{place}: {describe(error)}") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}{place}: {cause_of(error)}") from None


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line, so that JSON and JSON Lines are one case."""
    data = path.read_bytes()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from None
    decoder = json.JSONDecoder(object_pairs_hook=_Object, strict=False, parse_constant=_constant)
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{line}: not valid JSON (line {error.lineno}, column {error.colno}: "
                f"{error.msg.removesuffix(' at')}); predictions are JSON, JSON Lines or <instance_id>.diff"
            ) from None
        except RecursionError as error:
            raise InputError(f"{path}:{line}: {cause_of(error)}") from None
        except ValueError:
            raise InputError(f"{path}:{line}: a number is too long") from None
        yield line, value


def _entries(value: Any, place: str, ids: _Ids) -> Iterator[tuple[str, str | None, Any]]:
    """The rows in one JSON value: where each is, the id that it is filed under, and its fields."""
    if isinstance(value, list):
        for number, row in enumerate(value, 1):
            yield f": item {number}", None, row
    elif isinstance(value, _Object) and _is_keyed_by_id(value, ids):
        for key, rows in value.pairs:
            for row in rows if isinstance(rows, list) else [rows]:
                bare_reply = row is None or isinstance(row, str)
                yield f": key {key[:200]!r}", key, _Object([("model_patch", row)]) if bare_reply else row
    else:
        yield place, None, value


def _is_keyed_by_id(table: dict[str, Any], ids: _Ids) -> bool:
    if "instance_id" in table or not table or any(_field_name(key) in _KNOWN_FIELDS for key in table):
        return False
    return not ids.exact.isdisjoint(table) or all(isinstance(row, dict | list) for row in table.values())


def _field_name(key: str) -> str:
    return key.strip().lower()


def _row(written: Any, key: str | None, ids: _Ids) -> Prediction:
    if not isinstance(written, _Object):
        raise ValueError("a prediction must be an object with instance_id and model_patch")
    fields: dict[str, Any] = {}
    for spelling, value in written.pairs:
        name = spelling if spelling in _KNOWN_FIELDS else _field_name(spelling)
        if name in fields and name in _KNOWN_FIELDS and fields[name] != value:
            raise ValueError(f"{name} is given twice")
        fields[name] = value
    instance_id = _instance_id(fields, key, ids)
    given = {name: value for name, value in fields.items() if value is not None and value != ""}
    if isinstance(given.get("model"), str):
        given.setdefault("model_name_or_path", given["model"])
    options = _Options.model_validate(given)
    stated = options.model_dump(exclude={"edits"}, exclude_none=True)
    stated.setdefault("sample", _UNNUMBERED)
    return Prediction(instance_id, _patch(fields, options.edits), stated.pop("model_name_or_path"), **stated)


def _instance_id(fields: dict[str, Any], key: str | None, ids: _Ids) -> str:
    if key is not None:
        inner = fields.get("instance_id")
        if inner is not None and ids.resolve(str(inner)) != ids.resolve(key):
            raise ValueError(f"instance_id is {inner!r}, which differs from the key")
        return ids.resolve(key)
    for name in _ID_FIELDS:
        if fields.get(name) is not None:
            return ids.resolve(str(fields[name]))
    raise ValueError("instance_id is missing")


def _patch(fields: dict[str, Any], edits: tuple[EditTable, ...] | None) -> Patch:
    name = next(filter(fields.__contains__, _PATCH_FIELDS), None)
    if edits is not None:
        if not fields.get("model_patch"):
            return tuple(edit.as_edit() for edit in edits)
        if edits:
            raise ValueError("both model_patch and edits are given; keep one")
    if name is None:
        raise ValueError(
            "model_patch is missing (completion, output or edits would also do; null is no reply)"
        )
    reply = fields[name]
    if not isinstance(reply, str | None):
        raise ValueError(f"{name} must be a string or null; give each sample a row of its own")
    return reply or ""


def _numbered(rows: list[Prediction]) -> list[Prediction]:
    """A row keeps the sample number that it states, unless an earlier row has; the rest get free ones."""
    keys = [(row.model, row.method, row.task, row.level, row.control, row.instance_id) for row in rows]
    owners: dict[tuple[object, int], int] = {}
    for index, (key, row) in enumerate(zip(keys, rows, strict=True)):
        owners.setdefault((key, row.sample), index)
    next_free: dict[object, int] = {}
    predictions = []
    for index, (key, row) in enumerate(zip(keys, rows, strict=True)):
        sample = row.sample
        if sample == _UNNUMBERED or owners[key, sample] != index:
            sample = next_free.get(key, 0)
            while (key, sample) in owners:
                sample += 1
            next_free[key] = sample + 1
        predictions.append(replace(row, sample=sample))
    return predictions
