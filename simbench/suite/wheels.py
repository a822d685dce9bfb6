"""Pinned data wheels: fetched by the user's own pip, checked, unpacked and never imported."""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from simbench.cache import cache_dir, fill_once
from simbench.model import SimbenchError
from simbench.suite.manifest import Release


def wheel_folder(package: str, release: Release) -> Path:
    return cache_dir() / "sources" / f"{package}-{release.version}-{release.sha256[:16]}"


def unpacked_wheel(package: str, release: Release) -> Path:
    return fill_once(wheel_folder(package, release), lambda folder: _download(package, release, folder))


def _download(package: str, release: Release, folder: Path) -> None:
    wanted = f"{package}=={release.version}"
    with tempfile.TemporaryDirectory(dir=folder) as downloads:
        # Wheels only: building a source distribution would run its code.
        options = ["--quiet", "--no-input", "--no-deps", "--only-binary=:all:", "--dest", downloads]
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "download", *options, wanted],
            capture_output=True,
            text=True,
            check=False,
        )
        if pip.returncode:
            lines = pip.stderr.splitlines() or [f"pip exited with {pip.returncode}"]
            cause = next((line for line in reversed(lines) if line.startswith("ERROR")), lines[-1])
            raise SimbenchError(f"cannot download {wanted} (check the network and pip's settings): {cause}")
        wheel = next(Path(downloads).iterdir())
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        if digest != release.sha256:
            raise SimbenchError(f"{wanted} has SHA-256 {digest}, but the instance pins {release.sha256}")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
