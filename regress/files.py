"""Write a file so that a reader never sees half of it."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step, or leave it as it was."""
    path = path.resolve()
    draft = path.with_name(f".regress-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.is_file():
                draft.chmod(path.stat().st_mode)  # a private file stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
