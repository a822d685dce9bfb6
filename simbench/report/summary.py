"""`summary.json`: the rates of one run."""

import importlib.metadata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from simbench.model import RESULTS_FORMAT, Result, Verdict


def summarise(results: Iterable[Result], instances: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """`instances` are the selected ones, predicted or not: `Instance.describe()` and `simulated`."""
    groups: defaultdict[tuple[str, str, int, bool], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.model, result.method, result.task, result.closed_book].append(result)
    return {
        "format": RESULTS_FORMAT,
        "simbench": importlib.metadata.version("simbench"),
        "models": [_rates(rows, instances) for rows in groups.values()],
        "instances": list(instances),
    }


def _rates(rows: list[Result], instances: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    first = rows[0]
    examples = {each["instance_id"] for each in instances if each["example"]}
    scored = {each["instance_id"] for each in instances if each["simulated"] and first.task != 1} - examples
    attempts = [row for row in rows if not row.control]
    submitted = [row for row in attempts if row.instance_id in scored]
    samples: defaultdict[str, list[bool]] = defaultdict(list)
    for row in submitted:
        samples[row.instance_id].append(row.resolved)
    resolved = sum(row.resolved for row in submitted)
    verdicts = Counter(row.verdict for row in attempts)
    return {
        "model": first.model,
        "method": first.method,
        "task": first.task,
        "closed_book": first.closed_book,
        "instances": len(scored),
        # An instance counts once, however many samples it has.
        "strict_rate": sum(map(fmean, samples.values())) / len(scored) if scored else None,
        "submitted": len(submitted),
        "resolved": resolved,
        "submitted_rate": resolved / len(submitted) if submitted else None,
        "resolved_with_repairs": sum(row.resolved and bool(row.repairs) for row in submitted),
        "examples_submitted": sum(row.instance_id in examples for row in attempts),
        "examples_resolved": sum(row.resolved for row in attempts if row.instance_id in examples),
        "examples_with_repairs": sum(
            row.resolved and bool(row.repairs) for row in attempts if row.instance_id in examples
        ),
        "verdicts": {verdict.value: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
    }
