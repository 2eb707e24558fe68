"""The process that reads dumps and answers questions about them.

It is apart from the server because pywellen prints to stdout, holds the GIL, cannot unload a
signal and can crash on a damaged file. Messages are pickles on the standard streams:

    server: (query, paths, arguments)
    worker: ("verdi", words), any number of times, each answered with a string or a WaveError
    worker: ("answer", Answer or WaveError)
"""

import gc
import os
import pickle
import re
import sys
import tempfile
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.errors import WaveError, damaged
from vivado_agent_mcp.waves.queries import Answer
from vivado_agent_mcp.waves.readers import Reader, layout

_OPEN_DUMPS = 3
_FILE_ADVICE = "Check that you may read the dump, and that TMPDIR has room for a copy of it."
_TIME_GOES_BACK = re.compile(rb"time decreased from \d+ to \d+")


class Worker:
    def __init__(self, memory_limit: int) -> None:
        self._memory_limit = memory_limit
        self._dumps: dict[str, tuple[object, Dump]] = {}
        self._requests = os.fdopen(0, "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        os.dup2(self._printed.fileno(), 1)

    def serve(self) -> None:
        while self._requests.peek(1):
            question = pickle.load(self._requests)
            reply: Answer | WaveError
            try:
                reply = self._answer(*question)
            except WaveError as error:
                reply = error
            except OSError as error:
                reply = WaveError("FILE_ERROR", f"{error}. {_FILE_ADVICE}")
            except Exception as error:
                place = traceback.format_exc(-1).splitlines()[1].strip()
                message = f"The waveform query failed unexpectedly ({error!r}; {place})."
                reply = WaveError("INTERNAL_ERROR", f"{message} Please report this.")
            self._send("answer", reply)

    def _send(self, *message: object) -> None:
        self._replies.write(pickle.dumps(message))
        self._replies.flush()

    def _verdi(self, words: Sequence[str]) -> str:
        self._send("verdi", words)
        reply: str | WaveError = pickle.load(self._requests)
        if isinstance(reply, WaveError):
            raise reply
        return reply

    def _answer(self, query: str, paths: list[str], arguments: dict[str, Any]) -> Answer:
        dumps = [self._open(path) for path in paths]
        answer: Answer = import_module(f"{__package__}.queries.{query}").answer(*dumps, **arguments)
        self._check_printed(paths)
        facts = [dump.facts() for dump in dumps]
        notes = [note for each in facts for note in each.pop("notes")]
        answer |= facts[0] if len(facts) == 1 else {"dumps": facts}
        return answer | ({"notes": notes} if notes else {})

    def _check_printed(self, paths: list[str]) -> None:
        """pywellen drops a step whose time goes back, and says so only on stdout."""
        if not self._printed.tell():
            return
        self._printed.seek(0)
        skipped = _TIME_GOES_BACK.search(self._printed.read())
        self._printed.seek(0)
        self._printed.truncate()
        if skipped:
            self._dumps.clear()
            raise damaged(" or ".join(paths), skipped[0].decode())

    def _open(self, path: str) -> Dump:
        status = os.stat(path)  # noqa: PTH116 (a Path is slow to make)
        version = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        opened, dump = self._dumps.pop(path, (None, None))
        if dump is None or opened != version:
            dump = None
            while len(self._dumps) >= _OPEN_DUMPS:
                del self._dumps[next(iter(self._dumps))]
            dump = Dump(Path(path), self._reader(Path(path)))
        self._dumps[path] = version, dump  # last, as the most recently used
        dump.notes.clear()
        return dump

    def _reader(self, path: Path) -> Reader:
        file_format = layout.format_of(path)
        if file_format == "FSDB":
            from vivado_agent_mcp.waves.readers.fsdb import FsdbReader

            return FsdbReader(path, self._verdi)
        if find_spec("pywellen"):
            from vivado_agent_mcp.waves.readers.wellen import WellenReader

            return WellenReader(path, file_format, self._memory_limit)
        if file_format == "VCD":
            from vivado_agent_mcp.waves.readers.plain_vcd import PlainVcdReader

            return PlainVcdReader(path)
        raise WaveError(
            "WAVE_FORMAT",
            f"Reading {file_format} needs pywellen, which is not built for this platform. "
            "Dump a VCD instead, or convert an FST with fst2vcd.",
        )


if __name__ == "__main__":
    gc.set_threshold(200_000)  # a dump is millions of objects, none of them in a cycle
    sys.set_int_max_str_digits(0)  # a wide bus in decimal
    Worker(int(sys.argv[1])).serve()
