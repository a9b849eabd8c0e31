"""The files that a program attaches to a call."""

import base64
import os
import stat
from dataclasses import KW_ONLY, dataclass, field

from ._errors import BadCall

# The inbox has these limits too. They are here so that a file past them is never read or sent.
_FILE_BYTES = 10 << 20
_FILES_BYTES = 25 << 20


@dataclass(frozen=True)
class File:
    """A file to attach to a question or to an option.

    ```python
    dark = {"label": "Dark", "attachments": [File("dark.png")]}  # is read from this path
    light = {"label": "Light", "attachments": [File("light.png", data)]}  # has these bytes
    result = client.ask("Which theme?", options=[dark, light], attachments=["brief.pdf"])
    ```

    A file may have 10 MiB, and a call may have 20 files and 25 MiB in all.

    Your process reads a `File` wherever it is. A path that is plain text inside a whole call or an option could be a
    model's, so it must be in the working folder or the temporary folder, and over HTTP it is refused.
    """

    name: str | os.PathLike[str]
    """The path to read, or the name to show if you give `data`."""
    data: bytes | None = field(default=None, repr=False)
    """The file's bytes, if it is not to be read from the disk."""
    _: KW_ONLY
    media_type: str | None = None
    """The kind of file, as in `media_type="application/pdf"`. Pictures need none, since their content shows it."""


class Packer:
    """Turns the files of one call into JSON."""

    def __init__(self) -> None:
        self._total = 0

    def pack(self, file: File) -> dict[str, str]:
        name = os.fspath(file.name)
        data = _read(name) if file.data is None else file.data
        _check_size(name, len(data))
        self._total += len(data)
        if self._total > _FILES_BYTES:
            raise BadCall(f"cannot attach {name}: the files of one call may have {_FILES_BYTES >> 20} MiB together")
        media_type = {"mediaType": file.media_type} if file.media_type else {}
        return {"name": os.path.basename(name), **media_type, "data": base64.b64encode(data).decode()}


def _read(path: str) -> bytes:
    try:
        # Opening a named pipe would wait for a writer, and a device may never end.
        found = os.stat(full := os.path.expanduser(path))
        if not stat.S_ISREG(found.st_mode):
            raise BadCall(f"cannot attach {path}: it is not a regular file")
        _check_size(path, found.st_size)
        with open(full, "rb") as file:
            return file.read(_FILE_BYTES + 1)
    except OSError as error:
        raise BadCall(f"cannot attach {path}: {error.strerror}") from None


def _check_size(name: str, size: int) -> None:
    if size > _FILE_BYTES:
        raise BadCall(f"cannot attach {name}: a file may have {_FILE_BYTES >> 20} MiB, and it has {size:,} bytes")
