"""The server's side of the worker: one question at a time, within limits of time and memory."""

import math
import os
import pickle
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import psutil

from fpga_mcp_core import ToolError, call, names
from vivado_agent_mcp import settings
from vivado_agent_mcp.jobs.commands import python
from vivado_agent_mcp.verdi import session as verdi
from vivado_agent_mcp.waves.errors import WaveError, damaged

Query = Literal["listing", "history", "events", "unknowns", "comparison", "suspects", "view"]
SUFFIXES = (".vcd", ".fst", ".ghw", ".fsdb")

_LONGEST_SECONDS = 1800
_WATCH_SECONDS = 0.02


@dataclass
class _Question:
    message: tuple[Query, list[Path], dict[str, Any]]
    answered: threading.Event = field(default_factory=threading.Event)
    reply: dict[str, Any] | WaveError | None = None
    asked: float = field(default_factory=time.monotonic)
    versions: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.versions = [path.stat().st_mtime_ns for path in self.files]

    @property
    def files(self) -> list[Path]:
        return self.message[1]

    def repeats(self, other: "_Question") -> bool:
        return (self.message, self.versions) == (other.message, other.versions)


class _Worker:
    def __init__(self) -> None:
        self.megabytes = settings.load().wave_memory_megabytes
        self.question: _Question | None = None
        """The one whose answer nobody has collected yet."""
        self.used = False
        self._asked = threading.Event()
        self._fault: WaveError | None = None
        scratch = TemporaryDirectory(prefix="waves-", ignore_cleanup_errors=True)
        quiet = {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0", "TMPDIR": scratch.name}
        self._process = subprocess.Popen(
            python("vivado_agent_mcp.waves.worker", self.megabytes << 20),
            env=os.environ | quiet,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._listener = threading.Thread(target=self._listen, args=[scratch], daemon=True)
        self._listener.start()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: _Question) -> None:
        self.question = question
        self._asked.set()
        query, files, arguments = question.message
        self._send((query, [str(path) for path in files], arguments))  # a Path is slow to pickle
        if not self.alive:
            self._listener.join()
            self._mourn()

    def stop(self, fault: WaveError | None = None) -> None:
        self._fault = fault
        with suppress(psutil.Error):  # on Windows, a virtual environment's python is a launcher
            for child in psutil.Process(self._process.pid).children():
                child.kill()
        self._process.kill()
        self._listener.join(1)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `_listen` reports the death
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def _listen(self, scratch: TemporaryDirectory[str]) -> None:
        assert self._process.stdout
        with scratch, suppress(EOFError, OSError, pickle.UnpicklingError), self._process:
            while True:
                kind, content = pickle.load(self._process.stdout)
                if kind == "answer":
                    self._settle(content)
                    continue
                try:
                    self._send(verdi.value(content))
                except ToolError as error:
                    self._send(WaveError(error.code, error.message, error.evidence))
        self._mourn()

    def _mourn(self) -> None:
        if self.question:
            files = names.listed([str(path) for path in self.question.files])
            cause = f"its reader stopped with code {self._process.returncode}"
            self._settle(self._fault or damaged(files, cause))
        self._asked.set()

    def _settle(self, reply: dict[str, Any] | WaveError) -> None:
        self._asked.clear()
        if self.question and not self.question.answered.is_set():
            self.question.reply = reply
            self.question.answered.set()

    def _watch(self) -> None:
        while self._asked.wait() and self.alive:
            time.sleep(_WATCH_SECONDS)  # first, so that quick questions never wake it
            if not (question := self.question) or question.answered.is_set():
                continue
            if self._resident() > self.megabytes << 20:
                return self.stop(self._too_large(question))
            if time.monotonic() - question.asked > _LONGEST_SECONDS:
                message = f"The query took over {_LONGEST_SECONDS} s. Narrow it with a scope."
                return self.stop(WaveError("WAVE_TIMEOUT", message))
        return None

    def _resident(self) -> int:
        """Less the pages of the mapped dump, which the system takes back whenever it likes."""
        with suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            family = [worker, *worker.children()] if psutil.WINDOWS else [worker]
            usage = [process.memory_info() for process in family]
            return sum(each.rss - getattr(each, "shared", 0) for each in usage)
        return 0

    def _too_large(self, question: _Question) -> WaveError:
        return WaveError(
            "WAVE_TOO_LARGE",
            f"Answering from {names.listed([path.name for path in question.files])} needs more "
            f"than the limit of {self.megabytes} MB. Dump fewer signals or less time, or raise "
            f"wave_memory_megabytes in {settings.path()}.",
        )


_worker: _Worker | None = None
_turn = threading.Lock()


def locate(given: str, parameter: str = "wave_path") -> Path:
    """The dump that a parameter names, or else `WAVE_DB`."""
    name = (given or os.environ.get("WAVE_DB", "")).strip().strip('"')
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (it never raises)
    if name and "\0" not in name and path.is_file():
        return path
    folder = path if path.is_dir() else path.parent
    dumps = [str(file) for file in sorted(folder.glob("*")) if file.suffix.lower() in SUFFIXES]
    nearest = names.nearest(str(path), dumps) or dumps[:5]
    offer = f" Nearby: {names.listed(nearest)}." if nearest else ""
    trouble = f"There is no file {path}." if name else "No waveform is named."
    raise ToolError(
        "WAVE_NOT_FOUND",
        f"{trouble} Give a VCD, FST, GHW or FSDB file as {parameter}, or set WAVE_DB.{offer}",
        evidence={"nearest": nearest},
    )


def ask(query: Query, *paths: Path, patience: float = math.inf, **arguments: Any) -> dict[str, Any]:
    """If the reply falls due first, the work goes on, and the same question picks it up."""
    if not call.wait(lambda seconds: _turn.acquire(timeout=seconds), patience):
        raise ToolError("WAVE_BUSY", "Another waveform query is still running. Try again.")
    try:
        crowded = _worker is not None and _worker.used
        reply = _put(_Question((query, list(paths), arguments)), patience)
        if crowded and isinstance(reply, WaveError) and reply.code == "WAVE_TOO_LARGE":
            reply = _put(_Question((query, list(paths), arguments)), patience)  # with a new worker
    finally:
        _turn.release()
    if isinstance(reply, WaveError):
        raise ToolError(reply.code, reply.message, evidence=reply.evidence)
    return reply


def _put(question: _Question, patience: float) -> dict[str, Any] | WaveError:
    global _worker
    left = _worker.question if _worker else None
    if _worker and left and left.repeats(question):
        question = left
    else:
        if _worker and left and not left.answered.is_set():
            stop()
        if not _worker or not _worker.alive:
            _worker = _Worker()
        _worker.ask(question)
    worker = _worker
    if not call.wait(question.answered.wait, patience):
        raise ToolError(
            "WAVE_BUSY",
            f"Still reading {names.listed([path.name for path in question.files])}. Repeat the "
            "same call to go on waiting; any other waveform query abandons this one.",
        )
    worker.question, worker.used = None, True
    assert question.reply is not None
    return question.reply


def warm_up() -> None:
    """Start the worker ahead of a question that is likely to come."""
    global _worker
    if _turn.acquire(blocking=False):
        with suppress(ToolError):  # bad settings are reported by the question
            _worker = _worker or _Worker()
        _turn.release()


def stop() -> None:
    global _worker
    if _worker:
        _worker.stop()
    _worker = None
