"""The server's one Vivado session, and the project that it has open."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from fpga_mcp_core import Action, ToolError, call
from vivado_agent_mcp import programs, settings, stored
from vivado_agent_mcp.diagnosis import catalogue
from vivado_agent_mcp.tcl import Session, SessionEnded, command
from vivado_agent_mcp.vivado import discovery, run_processes, state
from vivado_agent_mcp.vivado import project as projects
from vivado_agent_mcp.vivado.project import Project

SCRIPTS = Path(__file__).with_name("scripts")
LICENCE_VARIABLES = ("XILINXD_LICENSE_FILE", "LM_LICENSE_FILE")
LONG_SECONDS = 4 * 3600.0
"""For commands that can generate IP or load a design. An MCP call still replies in time."""
_OUT_OF_DATE = "::agent::out_of_date"


class Console:
    def __init__(self) -> None:
        self.session: Session | None = None
        self.install: discovery.Install | None = None
        self.version = ""
        self.project_path: Path | None = None
        self._turn = threading.RLock()
        self._changing = threading.Lock()
        self._project_saved = 0.0

    @property
    def running(self) -> bool:
        return bool(self.session and self.session.alive)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep the session for a series of commands that need the same project open."""
        if not call.wait(lambda seconds: self._turn.acquire(timeout=seconds), LONG_SECONDS):
            raise ToolError("SESSION_BUSY", "Vivado is busy with another call. Try again.")
        try:
            yield
        finally:
            self._turn.release()

    def start(self, given: str = "", wanted: str = "") -> bool:
        """Start Vivado unless it runs. Does not wait; True if it started one."""
        with self._changing:
            if self.running:
                assert self.install
                if given and discovery.find(given, wanted) != self.install:
                    raise ToolError(
                        "OTHER_VIVADO_RUNNING",
                        f"{self.install.launcher} is running. Stop it to start another.",
                        [Action(tool="stop_vivado", reason="Ends the running session.")],
                    )
                return False
            self._end()
            self.install = discovery.find(given, wanted)
            argv = [str(self.install.launcher), "-mode", "tcl", "-nolog", "-nojournal", "-notrace"]
            scripts = [SCRIPTS / "guard.tcl", SCRIPTS / "session.tcl"]
            self.session = Session("Vivado", argv, programs.environment("vivado"), scripts)
            return True

    def ready(self, wanted: str = "") -> Session:
        """The session, started if need be. Raises `VIVADO_STARTING` when the reply is due."""
        self.start(wanted=wanted)
        session = self.session
        assert session
        try:
            while not session.wait_ready(0.5):
                self._check_start(session)
            if not self.version:
                self.version = session.value(f"{command('cd', Path.cwd())}; version -short", 30)
        except SessionEnded as end:
            raise explain(end, programs.environment("vivado")) from None
        return session

    def _check_start(self, session: Session) -> None:
        waited = time.monotonic() - session.started
        call.progress(waited, None, "Vivado is starting.")
        sign = catalogue.sign_in(session.last_output)
        # Without a library, Vivado can hang instead of exiting.
        if waited > settings.load().vivado_start_seconds or (sign and sign.id == "MISSING_LIBRARY"):
            evidence = {"exit_code": None, "last_output": session.last_output, "cause": "HANG"}
            self.stop()
            advice = "" if sign else " Start it in a terminal, or raise vivado_start_seconds."
            message = f"Vivado was not ready after {waited:.0f} s, and was stopped.{advice}"
            raise SessionEnded("SESSION_ENDED", message, evidence=evidence)
        if call.remaining() < 2:
            raise ToolError(
                "VIVADO_STARTING",
                f"Vivado is still starting, after {waited:.0f} s. Call again when it is ready.",
                [Action(tool="start_vivado", reason="Waits until Vivado is ready.")],
            )

    def open(self, project: Project, upgrade: bool = False) -> Session:
        """The session, with this project open as it now is on disk."""
        session = self.ready(project.version)
        if self.has(project) and (self._is_current() or self._has_queued_runs()):
            return session
        self._require_closable()
        if discovery.release(project.version) > discovery.release(self.version):
            raise ToolError(
                "PROJECT_TOO_NEW",
                f"{project.path.name} was saved by Vivado {project.version}, which "
                f"{self.version} cannot build. Stop this session, and start that release.",
                [Action(tool="stop_vivado", reason="The next start looks for that release.")],
            )
        try:
            self.project_path = None  # whatever is open afterwards is freshly read
            self.value(command("::agent::open_alone", project.path, int(upgrade)))
        except ToolError as error:
            if "[Agent 1-1]" not in error.message:
                raise
            raise ToolError(
                "PROJECT_NEEDS_UPGRADE",
                f"{project.path.name} is from Vivado {project.version or '(unknown)'}, and "
                f"{self.version} would upgrade it in place, for good. Start that release, or, if "
                "the user wants the upgrade, call start_vivado with upgrade=true.",
                [Action(tool="stop_vivado", reason="The next start looks for that release.")],
            ) from None
        return session

    def create(self, path: Path, part: str) -> None:
        self.ready()
        self._require_closable()
        self.value(command("::agent::create_alone", path.stem, path.parent, part))

    def _require_closable(self) -> None:
        if self.project_path and self._has_queued_runs():
            raise ToolError(
                "SESSION_BUSY",
                f"Runs of {self.project_path.name} are queued, and may never start if it closes. "
                "Wait for them, or cancel them.",
            )

    def value(self, script: str) -> str:
        """The result of a command of ours, which may change the project."""
        if not (session := self.session):
            raise ToolError("VIVADO_EXITED", "Vivado was stopped.", evidence={"cause": "UNKNOWN"})
        with self.watching():
            return session.value(script, LONG_SECONDS)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around a command that may end Vivado, or open, close or save a project."""
        before, was_current = self.project_path, self._is_current()
        try:
            yield
        except SessionEnded as end:
            raise explain(end, programs.environment("vivado")) from None
        finally:
            if not (self.session and self.session.alive):
                self.project_path = None
            elif self.session.latest.over.is_set():
                with suppress(ToolError):
                    path = Path(self.session.value("::agent::project_path", 5))
                    self.project_path = path if path.is_file() else None
                    if was_current or self.project_path != before:
                        self._project_saved = stored.modified(path)

    def has(self, project: Project) -> bool:
        here = self.project_path
        return bool(self.running and here and here.exists() and here.samefile(project.path))

    def out_of_date(self, project: Project) -> list[str]:
        """The runs that Vivado knows to be stale, if it has the project open and is free."""
        if self.has(project) and self.session and not self.session.busy:
            with suppress(ToolError):
                return self.session.value(_OUT_OF_DATE, 10).splitlines()
        return []

    def ask_out_of_date(self) -> list[str]:
        """The same, for a launch, which waits for the answer."""
        return self.value(_OUT_OF_DATE).splitlines()

    def stop(self) -> bool:
        """End the session, but not its runs. True if there was one."""
        with self._changing:
            was_running = self.running
            self._end()
            return was_running

    def _end(self) -> None:
        if self.session:
            self.session.stop(spare=run_processes.of_every_run)
        self.session, self.version, self.project_path = None, "", None

    def _is_current(self) -> bool:
        """False once a script or the GUI has rewritten the project behind the session."""
        return self._project_saved == stored.modified(self.project_path or Path())

    def _has_queued_runs(self) -> bool:
        if not (self.project_path and self.project_path.is_file()):
            return False
        project = projects.read(self.project_path)
        return any(state.of_run(project, run).state == "queued" for run in project.runs.values())


def explain(end: SessionEnded, env: Mapping[str, str]) -> ToolError:
    """The cause of Vivado's death, as far as its last output shows it."""
    cause, advice = end.evidence.get("cause", "UNKNOWN"), ""
    if sign := catalogue.sign_in(end.evidence["last_output"]):
        cause, advice = sign.id, f" It said: {sign.text} {sign.fix}"
    elif cause == "UNKNOWN":
        advice = " Its last output is in the evidence; the next call starts a new session."
    has_licence = any(map(env.get, LICENCE_VARIABLES)) or any(Path.home().glob(".Xilinx/*.lic"))
    if cause == "NO_LICENCE" and not has_licence:
        cause = "LICENCE_VARIABLES_MISSING"
        advice += (
            f" Neither {' nor '.join(LICENCE_VARIABLES)} reached this server: hosts strip them, "
            "so name them in the env of the host's entry."
        )
    return ToolError(
        "VIVADO_EXITED", end.message + advice, evidence=end.evidence | {"cause": cause}
    )


console = Console()
