"""A read-only view of one version of a project's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath


def read_file(file: Path) -> str | None:
    return file.read_bytes().decode("utf-8", "surrogateescape") if file.is_file() else None


def link_target(path: Path) -> Path:
    """What a link names, whether or not that exists; any other path is itself."""
    return Path(os.path.normpath(path.parent.resolve() / path.readlink())) if path.is_symlink() else path


@dataclass(frozen=True)
class FolderTree:
    root: Path
    elsewhere: Mapping[str, Path] = field(default_factory=dict, kw_only=True)  # what is not under it

    def read(self, path: str) -> str | None:
        """A file's text as `Design` holds it, or None if there is no such file."""
        return read_file(self._place(path))

    def names(self, folder: str) -> list[str]:
        """The names of the files directly in `folder`, sorted."""
        return sorted(entry.name for entry in self._place(folder).glob("*") if entry.is_file())

    def _place(self, path: str) -> Path:
        for name, place in self.elsewhere.items():
            if PurePosixPath(path).is_relative_to(name):
                return place / PurePosixPath(path).relative_to(name)
        return self.root / path
