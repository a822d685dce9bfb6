"""Verdicts stored by content, shared by every process that uses the same cache."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from simbench.cache import cache_dir


def key_of(*parts: object) -> str:
    """`parts` are primitives, tuples, dicts and frozen records, whose repr is their content."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


class Store:
    def __init__(self) -> None:
        self._root = cache_dir() / "verdicts"

    def _path(self, key: str) -> Path:
        return self._root / key[:2] / f"{key}.json"

    def get(self, key: str) -> Any:
        try:
            return json.loads(self._path(key).read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave an entry empty
            return None

    def put(self, key: str, value: object) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(json.dumps(value))
            draft.replace(path)

    @contextmanager
    def working_on(self, key: str) -> Iterator[None]:
        """Makes anyone else with the same key wait. The kernel frees the lock of a killed process."""
        lock = self._path(key).with_suffix(".lock")
        with FileLock(lock):
            yield
            if self._path(key).exists():
                lock.unlink(missing_ok=True)
