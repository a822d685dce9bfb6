"""Find the change in a model's reply and apply it. Pure: nothing here reads or writes a file."""

from simbench.patch.apply import MAX_REPLY_BYTES, Applied, apply_patch
from simbench.patch.errors import PatchError
from simbench.patch.render import render_edits, unified_diff

__all__ = ["MAX_REPLY_BYTES", "Applied", "PatchError", "apply_patch", "render_edits", "unified_diff"]
