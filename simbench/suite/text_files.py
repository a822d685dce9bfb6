"""Diffs and reports as users save them."""

from pathlib import Path

from simbench.model import InputError


def read_user_text(path: Path) -> str:
    """Refuses what would otherwise pass for a file that says nothing."""
    text = path.expanduser().read_bytes().decode("utf-8-sig", "surrogateescape")
    if "\0" in text[:8]:  # as PowerShell's `>` writes it
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    if "\r" in text and "\n" not in text:
        raise InputError(f"{path}: its lines end in a lone CR; save it with LF or CRLF")
    return text
