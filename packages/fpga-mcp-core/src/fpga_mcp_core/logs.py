"""The program's own log."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

FILE_BYTES = 5 * 1024 * 1024
FILES = 3


def write_to(path: Path) -> None:
    handler: logging.Handler
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            path, "a", FILE_BYTES, FILES - 1, encoding="utf-8", errors="backslashreplace"
        )
    except OSError:  # a read-only home must not stop tools that only read
        handler = logging.StreamHandler()
    logging.basicConfig(
        level=logging.INFO,
        format="%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s",
        handlers=[handler],
        force=True,
    )
