"""Write a file so that a reader never sees half of it."""

import errno
import os
import stat
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step, or leave it as it was."""
    try:
        _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        if error.filename is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name


def _replace(path: Path, content: bytes) -> None:
    mode = path.stat().st_mode if path.exists() else None
    # Renaming asks only the folder's permission, and would replace a device or a pipe too.
    if mode is not None and not stat.S_ISREG(mode):
        raise OSError(
            errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "Not a regular file", path
        )
    if mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "The file is read-only", path)
    draft = path.with_name(f".regress-{os.urandom(8).hex()}.tmp")
    file = draft.open("xb")
    try:
        with file:
            if mode is not None:
                draft.chmod(mode)  # a private file stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
