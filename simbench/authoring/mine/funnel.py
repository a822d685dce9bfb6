"""How many changes are left after each step."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

_ROWS = (
    "pull requests and lone commits",
    "  pull requests",
    "linked to an issue",
    "bug-related",
    "  linked to an issue",
    "file modifications",
    "standalone",
    "new instances",
)


@dataclass
class Funnel:
    changes: int = 0
    pull_requests: int = 0
    linked: int = 0
    fixes: int = 0
    linked_fixes: int = 0
    modifications: int = 0
    standalone: int = 0  # file modifications in a design that elaborates
    written: int = 0


def table(funnels: Mapping[str, Funnel]) -> str:
    columns = [[project, *astuple(funnel)] for project, funnel in funnels.items()]
    if len(columns) > 1:
        columns.append(["total", *map(sum, zip(*(column[1:] for column in columns), strict=True))])
    widths = [max(len(str(cell)) for cell in column) + 2 for column in columns]
    return "\n".join(
        name.ljust(len(_ROWS[0]))
        + "".join(str(cell).rjust(width) for cell, width in zip(row, widths, strict=True))
        for name, *row in zip(("", *_ROWS), *columns, strict=True)
    )
