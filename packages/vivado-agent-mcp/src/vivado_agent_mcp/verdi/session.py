"""The one Verdi of this server. It starts on demand, and closes when idle to free its licence."""

import shutil
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fpga_mcp_core import ToolError, call, text
from vivado_agent_mcp import programs, settings, tcl
from vivado_agent_mcp.tcl.session import SERVE_SCRIPT

START_SECONDS = 180
_QUERY_SECONDS = 1800
_SCRIPTS = [Path(__file__).with_name(name) for name in ("fsdb.tcl", "design.tcl")]
_NO_DISPLAY = ("Failed to create DISPLAY", "Can't open display")
_NO_LICENCE = "Could not checkout Verdi license"


@dataclass(frozen=True)
class Design:
    """What Verdi loads as it starts. A restart after an idle spell loads it again."""

    database: Path | None = None
    compile_options: tuple[str, ...] = ()
    """For `debImport`, where there is no database."""
    wave: Path | None = None

    @property
    def traceable(self) -> bool:
        return bool(self.database or self.compile_options)


def find(env: Mapping[str, str]) -> Path:
    home = env.get("VERDI_HOME")
    found = home and shutil.which("verdi", path=Path(home, "bin"))
    if found := found or shutil.which("verdi", path=env.get("PATH", "")):
        return Path(found).absolute()
    raise ToolError(
        "VERDI_NOT_FOUND",
        f"Verdi is not {f'in {home}/bin or ' if home else ''}on PATH. FSDB files and design "
        "databases need it: set VERDI_HOME and SNPSLMD_LICENSE_FILE in the host's entry, or "
        "setup_scripts.verdi in the settings. VCD, FST and GHW need no Verdi.",
    )


def _commands(design: Design, env: Mapping[str, str]) -> list[list[str | Path]]:
    """Ways to start, in order: some releases want a display even with -batch."""
    program, options = find(env), settings.load().verdi_arguments
    rest: list[str | Path] = ["-play", SERVE_SCRIPT]
    rest += ["-dbdir", design.database] if design.database else []
    rest += ["-ssf", design.wave] if design.wave else []
    commands: list[list[str | Path]] = [[program, *options, *rest]]
    if "-nogui" not in options:
        commands.append([program, "-nogui", *(o for o in options if o != "-batch"), *rest])
    if xvfb := shutil.which("xvfb-run", path=env.get("PATH", "")):
        commands.append([xvfb, "-a", *commands[0]])
    return commands


class Verdi:
    def __init__(self) -> None:
        self.design = Design()
        self._session: tcl.Session | None = None
        self._untried: list[list[str | Path]] = []
        self._lock = threading.RLock()

    @property
    def running(self) -> tcl.Session | None:
        session = self._session
        return session if session and session.alive else None

    def load(self, design: Design) -> None:
        with self._lock:
            if design != self.design:
                self.stop()
                self.design = design

    def ready(self) -> tcl.Session:
        """The session, started if need be."""
        while True:
            session = self._current()
            try:
                if session.wait_ready(session.started + START_SECONDS - time.monotonic()):
                    return session
            except ToolError as error:
                if error.code == "CANCELLED":
                    raise
                if self._retry(session):
                    continue
                self._close(session)
                raise _failure(error.message, session.last_output) from None
            if call.remaining():
                self._close(session)
                raise _failure(f"Verdi was not ready in {START_SECONDS} s.", session.last_output)
            raise ToolError("VERDI_STARTING", "Verdi is still starting. Repeat the call.")

    def stop(self) -> bool:
        """False if it was not running."""
        with self._lock:
            session, was_running = self._session, bool(self.running)
            self.design = Design()
            if session:
                self._close(session)
            return was_running

    def _current(self) -> tcl.Session:
        with self._lock:
            if self._session and self._session.ready and not self._session.alive:
                self._close(self._session)
            if not self._session:
                self._untried = _commands(self.design, programs.environment("verdi"))
                self._launch()
            assert self._session
            self._session.last_used = time.monotonic()
            return self._session

    def _retry(self, failed: tcl.Session) -> bool:
        with self._lock:
            if self._session is not failed:  # another call has seen to it, or has stopped Verdi
                return self._session is not None
            if not self._untried or not any(sign in failed.last_output for sign in _NO_DISPLAY):
                return False
            self._close(failed)
            self._launch()
            return True

    def _launch(self) -> None:
        idle_seconds = settings.load().verdi_idle_seconds
        with tempfile.TemporaryDirectory() as folder:
            options, load = self.design.compile_options, Path(folder, "load.tcl")
            load.write_text(tcl.command("debImport", *options) if options else "")
            self._session = tcl.Session(
                "Verdi",
                self._untried.pop(0),
                programs.environment("verdi"),
                [*_SCRIPTS, load],
                over_socket=True,
                farewell="debExit",
            )
        arguments = self._session, idle_seconds
        threading.Thread(target=self._close_when_idle, args=arguments, daemon=True).start()

    def _close_when_idle(self, session: tcl.Session, seconds: float) -> None:
        while session.alive:
            time.sleep(min(seconds / 4, 5))
            with self._lock:
                if not session.ready and time.monotonic() - session.started > 2 * START_SECONDS:
                    self._close(session)
                elif session.busy:
                    session.last_used = time.monotonic()
                elif time.monotonic() - session.last_used > seconds:
                    self._close(session)

    def _close(self, session: tcl.Session) -> None:
        with self._lock:
            if self._session is session:
                self._session = None
                session.stop()


def _failure(what: str, output: str) -> ToolError:
    code, advice = "VERDI_FAILED", "See last_output, and try `verdi -batch` in a shell."
    if any(sign in output for sign in _NO_DISPLAY):
        code, advice = "VERDI_NO_DISPLAY", "It needs a display: set DISPLAY, or install xvfb-run."
    elif _NO_LICENCE in output or "license is not available" in output:
        code = "VERDI_NO_LICENCE"
        advice = "It got no licence: set SNPSLMD_LICENSE_FILE in the host's entry, or wait for one."
    return ToolError(code, f"{what} {advice}", evidence={"last_output": text.clip(output, 2000)})


VERDI = Verdi()


def value(words: Sequence[str]) -> str:
    """The result of one of our Tcl procedures."""
    return VERDI.ready().value(tcl.command(*words), _QUERY_SECONDS)
