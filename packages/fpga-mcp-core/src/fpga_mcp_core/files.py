"""Writing a file so that a reader, a crash or a full disk never meets half of it."""

import os
import shutil
import uuid
from pathlib import Path


def write_atomically(path: Path, data: bytes | str) -> None:
    path = Path(os.path.realpath(path))  # dotfiles are often links, which must stay links
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data.encode() if isinstance(data, str) else data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
