"""Where simbench's own files are, and how a cache entry is filled whole or not at all."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock


def cache_dir() -> Path:
    chosen = os.environ.get("SIMBENCH_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("simbench")


def bundled_dir() -> Path:
    """The folder with the installed designs/, testbenches/ and containers/."""
    package = Path(__file__).resolve().parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def is_filled(folder: Path) -> bool:
    return (folder / ".complete").exists()


def fill_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fill `folder` once, however many processes ask.

    It is filled in place, because a conda prefix cannot be moved, and marked when it is complete.
    """
    if is_filled(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_filled(folder):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                folder.mkdir()
                fill(folder)
                (folder / ".complete").touch()
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
    return folder
