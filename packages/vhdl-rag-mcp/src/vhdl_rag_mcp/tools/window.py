"""The process's one window, which is opened anew whenever the settings change."""

import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fpga_mcp_core import Toolbox, ToolError
from vhdl_rag_mcp.index import footprint

if TYPE_CHECKING:
    from vhdl_rag_mcp.index.window import Window
    from vhdl_rag_mcp.structure.library import Library

tools = Toolbox()

# Indexing holds Python's interpreter lock, so it lets the handshake go first.
_HEAD_START_SECONDS = 0.1

_lock = threading.Lock()
_window: "Window | None" = None
_settings_read: bytes | None = None


def current() -> "Window":
    """Raises, naming the key and the fix, for as long as the settings are wrong."""
    global _window, _settings_read
    from vhdl_rag_mcp import settings

    with _lock:
        try:
            written = settings.settings_file().read_bytes()
        except OSError:
            written = None
        if _window and written == _settings_read:
            return _window
        loaded = settings.load()
        if not _window or loaded != _window.given:
            from vhdl_rag_mcp.index.window import Window

            logging.getLogger().setLevel(loaded.log_level)
            earlier, _window = _window, Window(loaded, Path.cwd().resolve())
            if earlier:
                earlier.close()
        _settings_read = written
        return _window


def library(repository: str = "") -> "Library":
    """The indexed files of one repository or all, as fresh as a search would find them."""
    from vhdl_rag_mcp.index.library import library_of

    window = current()
    return library_of(window, window.fresh(repository))


@tools.on_start
def start_indexing() -> None:
    def open_window() -> None:
        with suppress(ToolError, OSError):  # The first call reports it.
            current()

    footprint.share_one_heap()
    sys.setswitchinterval(0.0005)  # How long a query waits, many times over, for a busy thread.
    timer = threading.Timer(_HEAD_START_SECONDS, open_window)
    timer.daemon = True
    timer.start()


@tools.on_stop
def stop_indexing() -> None:
    with _lock:
        if _window:
            from vhdl_rag_mcp.sources import git

            _window.close()
            git.stop_all()
