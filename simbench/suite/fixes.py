"""The schemas of fixes that are written as line edits: evidence.toml and fix.toml."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from simbench.core.model import Edit
from simbench.suite.manifest import RelativePath, Table, lower


class EditTable(Table):
    file: RelativePath
    start: Annotated[int, Field(ge=1)]
    end: Annotated[int, Field(ge=0)]
    text: str

    def as_edit(self) -> Edit:
        return Edit(self.file, self.start, self.end, self.text)


class WrittenFix(Table):
    """fix.toml: a reference that is not upstream's."""

    author: Annotated[str, Field(pattern=r"\S")]
    edits: Annotated[tuple[EditTable, ...], Field(min_length=1)]


class EvidenceFix(Table):
    name: Annotated[str, Field(pattern=r"^[\w-]+$")]
    kind: Annotated[Literal["incomplete", "breaking", "alternative"], BeforeValidator(lower)]
    author: str
    why: str
    independent: bool = False  # written without sight of the reference, the tests or the contract
    extends: str | None = None  # an earlier fix, whose edits this one also makes
    edits: Annotated[tuple[EditTable, ...], Field(min_length=1)]


class Evidence(Table):
    fix: tuple[EvidenceFix, ...] = ()

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        earlier: set[str | None] = {None}
        for fix in self.fix:
            if fix.name in earlier:
                raise ValueError(f"two fixes are named {fix.name!r}")
            if fix.extends not in earlier:
                raise ValueError(f"{fix.name!r} extends {fix.extends!r}, which is not an earlier fix")
            earlier.add(fix.name)
        return self

    def edits_of(self, name: str) -> tuple[Edit, ...]:
        fix = next(each for each in self.fix if each.name == name)
        inherited = self.edits_of(fix.extends) if fix.extends else ()
        return inherited + tuple(edit.as_edit() for edit in fix.edits)
