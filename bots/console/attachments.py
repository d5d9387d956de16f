"""A terminal can't show a file, so it is saved where its owner alone can read it."""

import base64
import tempfile
from pathlib import Path

from core.model.replies import Reply


def save_attachment(reply: Reply) -> str | None:
    """A sentence that says where it went. It is kept out of CAIRN_HOME, which erasure covers."""
    if reply.attachment is None:
        return None
    try:
        path = Path(tempfile.mkdtemp(prefix="cairn-")) / Path(reply.filename).name
        path.write_bytes(base64.b64decode(reply.attachment))
    except OSError as error:
        return f"{reply.filename} could not be saved: {error.strerror}."
    return f"Saved to {path}"
