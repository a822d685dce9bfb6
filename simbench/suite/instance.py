"""One bug: its design, report, testbench and reference fix, each read on first use."""

import os
import posixpath
import re
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from simbench.core.cache import is_filled
from simbench.core.files import read_user_text
from simbench.core.model import HEADER_SUFFIXES, Design, Edit, InputError, Level, Patch
from simbench.core.trials import Testbench
from simbench.suite.fixes import Evidence, WrittenFix
from simbench.suite.git import GitTree, open_repository
from simbench.suite.manifest import GitOrigin, Manifest, WheelOrigin, read_toml
from simbench.suite.reference import hunks, named_hunks
from simbench.suite.testbench import load_testbench
from simbench.suite.trees import FolderTree, link_target, read_file
from simbench.suite.wheels import wheel_folder, wheel_tree, wheels_of
from simbench.verilog.text import include_paths, includes

_DESCRIBED = (
    *("project", "top", "simulators", "testbench", "fail_to_pass", "pass_to_pass"),
    *("example", "fixed_on", "bug_kind", "effort", "whole_core", "upstream", "needs_report"),
    *("fix_size", "fix_in_comment"),
)
# Reports once ended in this line, which is no part of a task.
_AUTHOR_LINE = re.compile(r"(?im)^[*_ ]*model-written report[*_. ]*\s*\Z")


class Instance:
    def __init__(
        self, folder: Path, testbenches: Path, suite: Mapping[str, "Instance"] | None = None
    ) -> None:
        self.id = folder.name
        self.folder = folder
        self.testbenches = testbenches
        self.neighbours = suite or {}
        self.manifest = read_toml(folder / "instance.toml", Manifest)
        self._require_local_files()

    def __repr__(self) -> str:
        return f"<Instance {self.id}>"

    @property
    def origin(self) -> str:
        return self.manifest.origin.kind if self.manifest.origin else "local"

    @property
    def is_downloaded(self) -> bool:
        origin = self.manifest.origin
        wheels = wheels_of(origin) if isinstance(origin, WheelOrigin) else []
        return all(is_filled(wheel_folder(*each)) for each in wheels)

    @property
    def seed(self) -> int:
        # An injected bug is known to show with its base's stimulus.
        name = self.manifest.injected.base if self.manifest.injected else self.id
        # Verilator takes 1 to 2**31 - 1, and reads 0 as "use the clock".
        return zlib.crc32(name.encode()) % (2**31 - 1) + 1

    def describe(self) -> dict[str, Any]:
        """The facts that `simbench list --json` and `summary.json` give, as JSON primitives."""
        facts = self.manifest.model_dump(mode="json", include=set(_DESCRIBED))
        if (upstream := facts["upstream"]) and not upstream["release"]:
            del upstream["release"]  # released programs compare this table whole
        facts["contract"] = self.manifest.contract is not None
        builds = [each.model_dump(mode="json", exclude_defaults=True) for each in self.manifest.builds]
        facts |= {"builds": builds, "levels": list(self.levels), "injected": bool(self.manifest.injected)}
        authors = {"report_author": self.report_author, "reference_author": self.reference_author}
        return {"instance_id": self.id, "origin": self.origin, **authors, **facts}

    @property
    def reference_author(self) -> str | None:
        """None if the reference is the project's own fix, or if there is none."""
        return self.written_fix.author if self.written_fix else None

    @property
    def report_author(self) -> str | None:
        manifest = self.manifest
        if stated := manifest.report_author or (manifest.mined and manifest.mined.report):
            return stated
        text = (self.folder / "issue.md").read_text("utf-8", "replace")
        return "model-written" if _AUTHOR_LINE.search(text) else None

    @property
    def levels(self) -> tuple[Level, ...]:
        return ("report", "symptom") if (self.folder / "symptom.md").is_file() else ("report",)

    @cached_property
    def issue(self) -> str:
        return self.report("report")

    def report(self, level: Level) -> str:
        if level not in self.levels:
            raise InputError(f"{self.id} has no symptom.md, so it cannot be asked at the level {level}")
        name = "issue.md" if level == "report" else "symptom.md"
        text = read_user_text(self.folder / name).replace("\r\n", "\n")
        if level == "symptom" and not text.strip():
            raise InputError(f"{self.folder / name} is empty")
        if signed := _AUTHOR_LINE.search(text):
            text = text[: signed.start()].rstrip() + "\n"
        return text.encode("utf-8", "surrogateescape").decode(errors="replace")

    @cached_property
    def testbench(self) -> Testbench | None:
        return self._load_testbench()

    def _load_testbench(self) -> Testbench | None:
        """A Verilog bench has no files here, as they are support files of the design."""
        manifest = self.manifest
        if not manifest.testbench or manifest.has_bench:
            return Testbench(manifest.testbench, {}, (), "") if manifest.testbench else None
        return load_testbench(
            self._test_file, manifest.all_testbenches, manifest.python_path, manifest.test_data
        )

    def _test_file(self, path: str) -> str | None:
        return read_file(self.test_place(path))

    def test_place(self, path: str) -> Path:
        """Where a file under testbenches/ really is. Linked tests may import what was written since."""
        main = self.manifest.testbench or ""
        is_beside_link = (self.testbenches / main).is_symlink() and path.split("/")[0] == main.split("/")[0]
        if os.path.lexists(self.testbenches / path) or not is_beside_link:
            return link_target(self.testbenches / path)
        beside = posixpath.relpath(path, posixpath.dirname(main))
        return Path(os.path.normpath(link_target(self.testbenches / main).parent / beside))

    @cached_property
    def evidence(self) -> Evidence:
        path = self.folder / "evidence.toml"
        return read_toml(path, Evidence) if path.exists() else Evidence()

    @cached_property
    def design(self) -> Design:
        """The buggy design. The first use may download it."""
        manifest = self.manifest
        own = {path: self._own_file(path) for path in manifest.all_support + manifest.data}
        files = dict(own)
        for path in manifest.sources:
            text = own[path] if path in own else self._buggy.read(path)
            if text is None:
                raise self._mistake("sources", f"there is no {path}")
            files[path] = text
        for folder in manifest.include_dirs:
            for name in self._buggy.names(folder):
                if name.lower().endswith(HEADER_SUFFIXES):
                    path = posixpath.normpath(f"{folder}/{name}")
                    files.setdefault(path, self._buggy.read(path) or "")
        compiled = [path for path in manifest.all_support if not path.lower().endswith(HEADER_SUFFIXES)]
        design = Design(
            top=manifest.top,
            files=files,
            sources=tuple(dict.fromkeys([*manifest.sources, *compiled])),
            include_dirs=manifest.include_dirs,
            defines=manifest.defines,
            parameters=manifest.parameters,
            read_only=frozenset(own),
            language=manifest.language,
        )
        self._add_included(files, design.search_path)
        # Neither simulator reads past a byte order mark.
        files |= {path: files[path].removeprefix("\ufeff") for path in files.keys() - set(manifest.data)}
        return design

    @cached_property
    def written_fix(self) -> WrittenFix | None:
        path, origin = self.folder / "fix.toml", self.manifest.origin
        if not origin or not path.is_file():
            return None
        if origin.fixed:
            raise self._mistake("origin.fixed", "it gives the reference fix, and so does fix.toml")
        return read_toml(path, WrittenFix)

    @property
    def has_reference(self) -> bool:
        origin = self.manifest.origin
        return bool(self.written_fix or origin.fixed) if origin else (self.folder / "fix.diff").is_file()

    @cached_property
    def reference(self) -> Patch | None:
        origin = self.manifest.origin
        if not self.has_reference:
            return None
        if origin is None:
            return read_user_text(self.folder / "fix.diff")
        if self.written_fix:
            return tuple(each.as_edit() for each in self.written_fix.edits)
        edits: list[Edit] = []
        for path, found in self.upstream_hunks().items():
            edits += named_hunks(path, found, origin.hunks[path]) if path in origin.hunks else found
        return tuple(edits)

    def upstream_hunks(self) -> dict[str, list[Edit]]:
        """Every difference in the origin's named files, whether or not it is part of the fix."""
        origin = self.manifest.origin
        if origin is None or origin.fixed is None:
            return {}
        fixed, files = self._tree(fixed=True), self.design.editable
        found = {}
        for path in origin.files or files:
            if path not in files and self._buggy.read(path) is not None:
                raise self._mistake("origin.files", f"{path} is not part of the design")
            if isinstance(origin, WheelOrigin) and path in origin.moved and fixed.read(path) is None:
                raise self._mistake("origin.moved", f"the fixed wheel has no {origin.moved[path]}")
            before, after = files.get(path, ""), (fixed.read(path) or "").removeprefix("\ufeff")
            found[path] = hunks(path, before, after) if before != after else []
        return found

    @cached_property
    def _buggy(self) -> FolderTree | GitTree:
        return self._tree(fixed=False)

    def _tree(self, *, fixed: bool) -> FolderTree | GitTree:
        origin = self.manifest.origin
        if origin is None:
            return FolderTree(self.folder)
        if isinstance(origin, GitOrigin):
            commit = (fixed and origin.fixed) or origin.buggy
            return open_repository(origin.repository, self.folder).tree(commit)
        return wheel_tree(origin, fixed=fixed)

    def _add_included(self, files: dict[str, str], search_path: tuple[str, ...]) -> None:
        """Add each file that an `include names, in any branch of any conditional."""
        pending = list(files)
        while pending:
            including = pending.pop()
            for name, _ in includes(files[including]):
                for path in include_paths(name, including, search_path):
                    if path in files or path.startswith(("/", "../")):
                        continue
                    if (text := self._buggy.read(path)) is not None:
                        files[path] = text
                        pending.append(path)

    def _own_file(self, path: str) -> str:
        for folder in (self.folder, self.testbenches):
            if (text := FolderTree(folder).read(path)) is not None:
                return text
        key = "support" if path in self.manifest.all_support else "data"
        raise self._mistake(key, f"there is no {path} in the instance's folder or in {self.testbenches}")

    def _require_local_files(self) -> None:
        manifest = self.manifest
        if not (self.folder / "issue.md").is_file():
            raise InputError(f"{self.folder}: there is no issue.md, the bug report")
        if manifest.contract and not self.has_reference:
            raise self._mistake("contract", "it compares a patch with the reference fix, and there is none")
        for key, paths in (("testbench", manifest.all_testbenches), ("test_data", manifest.test_data)):
            for path in () if manifest.has_bench else paths:
                if not (self.testbenches / path).is_file():
                    raise self._mistake(key, f"there is no {path} in {self.testbenches}")
        for path in manifest.all_support + manifest.data:
            self._own_file(path)
        if manifest.origin is None:
            for path in manifest.sources:
                if path not in manifest.all_support and not (self.folder / path).is_file():
                    raise self._mistake("sources", f"there is no {path} in the instance's folder")
            for path in manifest.include_dirs:
                if not any((folder / path).is_dir() for folder in (self.folder, self.testbenches)):
                    raise self._mistake("include_dirs", f"there is no {path} in the instance's folder")

    def _mistake(self, key: str, cause: str) -> InputError:
        return InputError(f"{self.folder / 'instance.toml'}: {key}: {cause}")
