"""JSON values stored by content, shared by every process that uses the same cache."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from simbench.core.cache import cache_dir
from simbench.core.files import write_atomically


class Store:
    def __init__(self, part: str = "verdicts") -> None:
        self._root = cache_dir() / part

    def _path(self, key: str) -> Path:
        return self._root / key[:2] / f"{key}.json"

    def get(self, key: str) -> Any:
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):  # a power cut can leave an entry empty
            return None

    def put(self, key: str, value: object) -> None:
        write_atomically(self._path(key), [json.dumps(value)])

    @contextmanager
    def working_on(self, key: str) -> Iterator[None]:
        """Makes anyone else with the same key wait. The kernel frees the lock of a killed process."""
        lock = self._path(key).with_suffix(".lock")
        with FileLock(lock):
            yield
            # Whoever waits on the old file may now work beside a newcomer, which only wastes time.
            lock.unlink(missing_ok=True)
