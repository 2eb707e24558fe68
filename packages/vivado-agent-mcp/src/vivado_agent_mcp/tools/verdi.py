"""Tools that drive Verdi."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Probe, Toolbox, ToolError, call, names, text
from vivado_agent_mcp import programs, tcl
from vivado_agent_mcp.flow.advice import find_symbol
from vivado_agent_mcp.paths import absolute
from vivado_agent_mcp.sim import filelist
from vivado_agent_mcp.tools.waves import Limit, Offset
from vivado_agent_mcp.verdi import session, tracing, trial
from vivado_agent_mcp.verdi.session import VERDI, Design
from vivado_agent_mcp.waves import client
from vivado_agent_mcp.waves.index import dotted

tools = Toolbox()


@tools.changing
def start_verdi(
    design_path: Annotated[
        str, Field(description="For trace_signal: a simv.daidir from `vcs -kdb`, or a file list.")
    ] = "",
    top: Annotated[str, Field(description="The top module of a file list.")] = "",
    wave_path: Annotated[str, Field(description="An FSDB to load beside the design.")] = "",
) -> Envelope:
    """Start a headless Verdi, or restart it with another design.

    Use before trace_signal. FSDB queries start Verdi by themselves. It holds a licence, so it
    closes when idle.
    """
    if design_path or wave_path:
        VERDI.load(_design(design_path, top, client.locate(wave_path) if wave_path else None))
    was_running = bool(VERDI.running)
    try:
        version, *missing = session.value(["::design::abilities"]).split()
    except ToolError as error:
        if error.code != "VERDI_STARTING":
            raise
        return Envelope(
            summary="Verdi is still starting.",
            state_changed=not was_running,
            evidence={"state": "starting"},
            recommended_actions=[Action(tool="start_verdi", reason="Waits until it is ready.")],
        )
    lacks = f", but lacks {names.listed(missing)}" if missing else ""
    return Envelope(
        summary=f"Verdi is {'already running' if was_running else 'ready'}{lacks}.",
        state_changed=not was_running,
        evidence={
            "state": "ready",
            "tcl_version": version,
            "design_loaded": VERDI.design.traceable,
            "missing_commands": missing,
        },
    )


def _design(given: str, top: str, wave: Path | None) -> Design:
    path = absolute(given)
    if not given or path.is_dir():
        return Design(database=path if given else None, wave=wave)
    sources = filelist.read(path)
    options = ["-sv", *sources.plus_options(), *(str(file.path) for file in sources.files)]
    return Design(compile_options=(*options, *(["-top", top] if top else [])), wave=wave)


@tools.destructive
def stop_verdi() -> Envelope:
    """Close Verdi and free its licence.

    Use when done with it, or to end a command that hangs.
    """
    stopped = VERDI.stop()
    summary = "Verdi has stopped." if stopped else "Verdi was not running."
    return Envelope(summary=summary, state_changed=stopped)


@tools.destructive
def run_verdi_tcl(
    command: Annotated[
        str,
        Field(description="Tcl, with absolute paths. Empty waits for a command that timed out."),
    ],
    timeout_seconds: Annotated[float, Field(gt=0, description="How long to wait for it.")] = 40,
    max_characters: Annotated[
        int, Field(ge=100, le=1_000_000, description="The most of the result and output to return.")
    ] = 3500,
) -> Envelope:
    """Run Tcl in the headless Verdi, starting it if need be.

    Use for NPI or Verdi commands that no other tool covers. Variables last until Verdi closes.
    """
    reply = _run(command, timeout_seconds)
    evidence = {
        "result": text.clip(reply.result, max_characters),
        "output": text.clip(reply.output, max_characters),
    }
    if not reply.ok:
        raise ToolError("TCL_ERROR", f"Verdi: {text.clip(reply.result, 500)}", evidence=evidence)
    return Envelope(summary="Verdi ran the command.", state_changed=True, evidence=evidence)


def _run(command: str, seconds: float) -> tcl.Reply:
    try:
        if command.strip():
            return VERDI.ready().run(command, seconds, remember=True)
        if (verdi := VERDI.running) and verdi.remembered:
            return verdi.collect(seconds, verdi.remembered)
    except ToolError as error:
        verdi = VERDI.running
        if error.code in ("TCL_TIMEOUT", "SESSION_BUSY") and verdi and verdi.remembered:
            again = {"command": ""}
            error.actions = [
                Action(tool="run_verdi_tcl", reason="Waits for its reply.", arguments=again),
                Action(tool="stop_verdi", reason="Abandons the command."),
            ]
        raise
    raise ToolError("INVALID_ARGUMENTS", "command is empty, and none has timed out.")


@tools.read_only
def trace_signal(
    signal: Annotated[str, Field(description="The whole path, such as tb.dut.u_fifo.full.")],
    offset: Offset = 0,
    limit: Limit = 15,
) -> Envelope:
    """Give a signal's drivers and loads, with file and line, from the design loaded in Verdi.

    Use after start_verdi with a design. Without Verdi, it points to find_symbol instead.
    """
    path = dotted(signal)
    try:
        drivers, loads = tracing.trace(path)
    except ToolError as error:
        error.actions.append(find_symbol(path))
        raise
    first = f", the first driver at {drivers[0].file}:{drivers[0].line}" if drivers else ""
    counts = f"{names.counted(len(drivers), 'driver')} and {names.counted(len(loads), 'load')}"
    shown = slice(offset, offset + limit)
    evidence = {"signal": path, "drivers": drivers[shown], "loads": loads[shown]}
    more = {"next_offset": shown.stop} if shown.stop < max(len(drivers), len(loads)) else {}
    return Envelope(summary=f"{path} has {counts}{first}.", evidence=evidence | more)


@tools.on_stop
def _stop() -> None:
    VERDI.stop()


@tools.probe
def _probe() -> list[Probe]:
    try:
        return [Probe("Verdi", True, str(session.find(programs.environment("verdi"))))]
    except ToolError as error:
        return [Probe("Verdi", False, "not found", error.message)]


@tools.real_probe
def _real_verdi() -> Iterator[Probe]:
    if not all(probe.ok for probe in _probe()):
        yield Probe("Verdi trial", False, "Not run: there is no Verdi.")
        return
    fix = "Please report this, with Verdi's release."
    with tempfile.TemporaryDirectory(prefix="verdi-trial-", ignore_cleanup_errors=True) as folder:
        for number, (assumption, attempt) in enumerate(trial.trials(Path(folder))):
            call.progress(number, None, assumption)
            try:
                objection = attempt()
            except ToolError as error:
                objection = error.message
            detail = f"{assumption}: {objection}" if objection else assumption
            yield Probe("Verdi trial", not objection, detail, fix, required=True)
            if not number and not VERDI.running:
                break
    VERDI.stop()
