"""`equivalent.toml`: the mutants that no testbench could or should catch."""

from typing import Annotated, Self

from pydantic import StringConstraints, model_validator

from simbench.suite import Instance
from simbench.suite.manifest import Table, read_toml

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Mark(Table):
    id: _Text
    reason: _Text


class _Marks(Table):
    mutant: tuple[_Mark, ...] = ()

    @model_validator(mode="after")
    def _marked_once(self) -> Self:
        ids = [mark.id for mark in self.mutant]
        for each in ids:
            if ids.count(each) > 1:
                raise ValueError(f"{each!r} is listed twice")
        return self


def load_equivalents(instance: Instance) -> dict[str, str]:
    """Reasons, by mutant id."""
    path = instance.folder / "equivalent.toml"
    return {mark.id: mark.reason for mark in read_toml(path, _Marks).mutant} if path.exists() else {}
