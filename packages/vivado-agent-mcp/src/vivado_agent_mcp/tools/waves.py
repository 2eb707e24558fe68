"""Tools that read waveform dumps."""

import os
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Probe, Toolbox, ToolError, files
from vivado_agent_mcp import stored
from vivado_agent_mcp.flow.advice import find_symbol
from vivado_agent_mcp.paths import absolute
from vivado_agent_mcp.settings import FOLDERS
from vivado_agent_mcp.waves import client

tools = Toolbox()

_KEPT_PLOTS = 100

WavePath = Annotated[str, Field(description="A VCD, FST, GHW or FSDB file. Default: WAVE_DB.")]
Scope = Annotated[str, Field(description="Only look below this instance, such as tb.dut.")]
Start = Annotated[str, Field(description="Start of the window, with a unit, such as '100ns'.")]
End = Annotated[str, Field(description="End of the window, included. Default: the dump's end.")]
Radix = Annotated[
    Literal["hex", "bin", "dec", "signed"],
    Field(description="How to show vectors. With hex, enums show by name."),
]
Offset = Annotated[int, Field(ge=0, le=1 << 40, description="Rows to skip: the last next_offset.")]
Limit = Annotated[int, Field(ge=1, le=10_000, description="The most rows to return.")]


def _ask(tool: str, query: client.Query, dumps: dict[str, str], **arguments: Any) -> Envelope:
    """The worker's answer, with the calls that go on from it: the next page, or more waiting."""
    paths = {parameter: client.locate(given, parameter) for parameter, given in dumps.items()}
    again = {name: str(path) for name, path in paths.items()}
    again |= {name: value for name, value in arguments.items() if value}
    try:
        evidence = client.ask(query, *paths.values(), **arguments)
    except ToolError as error:
        if error.code == "WAVE_BUSY":
            error.actions = [Action(tool=tool, reason="Goes on waiting.", arguments=again)]
        elif error.code == "UNKNOWN_SIGNAL":
            where = {"wave_path": str(next(iter(paths.values())))}
            error.actions = [Action(tool="list_signals", reason="Lists them.", arguments=where)]
        raise
    summary = " ".join([evidence.pop("summary"), *evidence.pop("notes", [])])
    reply = Envelope(summary=summary, evidence=evidence)
    if "next_offset" in evidence:
        more = again | {"offset": evidence["next_offset"]}
        reply.recommended_actions = [Action(tool=tool, reason="Gives more rows.", arguments=more)]
    return reply


@tools.read_only
def list_signals(
    pattern: Annotated[
        str, Field(description="Part of a name, or a glob such as 'tb.dut.*_valid'.")
    ] = "",
    wave_path: WavePath = "",
    scope: Scope = "",
    at: Annotated[str, Field(description="Also give each value at this time.")] = "",
    radix: Radix = "hex",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Envelope:
    """List the signals in a waveform dump, with its timescale and end time.

    Use to learn exact names, or with `at` to see a whole unit's state at one time.
    """
    return _ask(
        "list_signals", "listing", {"wave_path": wave_path},
        pattern=pattern, scope=scope, at=at, radix=radix, offset=offset, limit=limit,
    )  # fmt: skip


@tools.read_only
def query_signal(
    signal: Annotated[
        str, Field(description="A path with dots or slashes, or a unique end of one. q[3] works.")
    ],
    wave_path: WavePath = "",
    at: Annotated[str, Field(description="Give the value at this time, such as '120ns'.")] = "",
    start: Start = "",
    end: End = "",
    radix: Radix = "hex",
    edge: Annotated[
        Literal["any", "rising", "falling"], Field(description="Which changes to list.")
    ] = "any",
    offset: Offset = 0,
    limit: Limit = 20,
) -> Envelope:
    """Tell what one signal did: toggles, changes, value at a time, clock period, first X or Z.

    Use for questions such as "did reset go high?" or "what was addr at 120ns?".
    """
    reply = _ask(
        "query_signal", "history", {"wave_path": wave_path},
        signal=signal, at=at, start=start, end=end, radix=radix, edge=edge,
        offset=offset, limit=limit,
    )  # fmt: skip
    found = reply.evidence
    actions = [find_symbol(found["signal"])]
    if time := found["since"] if found.get("unknown") else found.get("first_x_after_known"):
        arguments = {"wave_path": found["wave_path"], "end": found.get("at", time)}
        origin = Action(tool="find_events", reason="Finds where the X began.", arguments=arguments)
        actions.insert(0 if found.get("unknown") else 1, origin)
    reply.recommended_actions[:0] = actions
    return reply


@tools.read_only
def find_events(
    condition: Annotated[
        str,
        Field(
            description="Such as 'valid && !ready', 'state == IDLE', 'addr[7:0] >= 0x40' or "
            "'rose(irq)'. Leave empty to find which signals went X first."
        ),
    ] = "",
    wave_path: WavePath = "",
    clock: Annotated[
        str, Field(description="Sample just before each edge of this signal, as a flip-flop does.")
    ] = "",
    edge: Annotated[Literal["rising", "falling"], Field(description="Of the clock.")] = "rising",
    scope: Annotated[str, Field(description="The instance whose signals are meant.")] = "",
    show: Annotated[list[str], Field(description="More signals to show at each event.")] = [],  # noqa: B006
    start: Start = "",
    end: End = "",
    radix: Radix = "hex",
    offset: Offset = 0,
    limit: Limit = 20,
) -> Envelope:
    """Find when a condition over signals holds, or which signals went X first.

    Use to locate handshakes, stalls and bad states, and with no condition to find the source of
    an X. Functions: rose, fell, changed, stable, past, isunknown, signed.
    """
    dumps = {"wave_path": wave_path}
    common = {"scope": scope, "start": start, "end": end, "offset": offset, "limit": limit}
    if condition.strip():
        reply = _ask(
            "find_events", "events", dumps,
            condition=condition, clock=clock, edge=edge, show=show, radix=radix, **common,
        )  # fmt: skip
        signals = reply.evidence["signals"]
    else:
        reply = _ask("find_events", "unknowns", dumps, **common)
        signals = [event["signal"] for event in reply.evidence["events"][:1]]
        signals += reply.evidence["never_known"]
    reply.recommended_actions[:0] = map(find_symbol, signals[:2])
    return reply


@tools.read_only
def compare_waveforms(
    good_path: Annotated[str, Field(description="The dump of the run that is right.")],
    bad_path: WavePath = "",
    signals: Annotated[
        list[str], Field(description="Globs or parts of names. Default: all that both have.")
    ] = [],  # noqa: B006
    scope: Scope = "",
    start: Start = "",
    end: End = "",
    radix: Radix = "hex",
    offset: Offset = 0,
    limit: Limit = 10,
) -> Envelope:
    """Find the first time and signal at which two runs differ, across formats and timescales.

    Use when a test passed before a change and fails after it.
    """
    reply = _ask(
        "compare_waveforms", "comparison", {"good_path": good_path, "bad_path": bad_path},
        signals=signals, scope=scope, start=start, end=end, radix=radix,
        offset=offset, limit=limit,
    )  # fmt: skip
    if first := reply.evidence["first_difference"]:
        reply.recommended_actions.insert(0, find_symbol(first["signal"]))
    return reply


@tools.changing
def plot_waveform(
    signals: Annotated[
        list[str], Field(description="Up to 32 names or globs. Default: the top level's.")
    ] = [],  # noqa: B006
    wave_path: WavePath = "",
    start: Start = "",
    end: End = "",
    marker: Annotated[
        str, Field(description="A time to mark. With no window, the view zooms in on it.")
    ] = "",
    radix: Radix = "hex",
    viewer: Annotated[
        Literal["none", "verdi", "gtkwave"],
        Field(description="Also write a file that opens the same view in this program."),
    ] = "none",
    output_path: Annotated[
        str, Field(description="A new .png file to write. Default: one in the cache folder.")
    ] = "",
) -> Envelope:
    """Draw signals as a timing diagram, returned as an image and saved as a PNG.

    Use to show a person what happened, or to hand them the view in Verdi or GTKWave.
    """
    image = absolute(output_path) if output_path else _cached_plot()
    image = image if image.suffix.lower() == ".png" else image.with_name(f"{image.name}.png")
    view = image.with_suffix(".rc" if viewer == "verdi" else ".gtkw")
    for path in (image,) if viewer == "none" else (image, view):
        if path.exists():
            raise ToolError("FILE_EXISTS", f"{path} exists. Give another output_path.")
    reply = _ask(
        "plot_waveform", "view", {"wave_path": wave_path},
        signals=signals, start=start, end=end, marker=marker, radix=radix, viewer=viewer,
    )  # fmt: skip
    evidence = reply.evidence
    reply.images, reply.state_changed = [evidence.pop("png")], bool(output_path)
    try:
        files.write_atomically(image, reply.images[0])
    except OSError as error:
        trouble = f"Cannot write in {image.parent}: {error.strerror}. Give another output_path."
        if output_path or viewer != "none":
            raise ToolError("FILE_ERROR", trouble) from None
        reply.summary += f" It is not saved. {trouble}"
        return reply
    evidence["image_path"] = image
    if viewer != "none":
        files.write_atomically(view, evidence.pop("view"))
        opener = (
            ["verdi", "-ssf", evidence["wave_path"], "-sswr"] if viewer == "verdi" else [viewer]
        )
        evidence |= {"view_path": view, "open_with": [*opener, view]}
    return reply


def _cached_plot() -> Path:
    folder = FOLDERS.cache / "plots"
    for old in sorted(folder.glob("*"), key=stored.modified, reverse=True)[_KEPT_PLOTS:]:
        with suppress(OSError):
            old.unlink()
    return folder / f"{secrets.token_hex(4)}.png"


@tools.on_start
def _warm_up() -> None:
    if os.environ.get("WAVE_DB"):
        client.warm_up()


tools.on_stop(client.stop)


@tools.probe
def _probe() -> list[Probe]:
    formats = (
        "VCD, FST and GHW, through pywellen" if find_spec("pywellen") else "VCD, through pyvcd"
    )
    probes = [
        Probe("waveforms", bool(find_spec("pywellen") or find_spec("vcd")), formats, "Reinstall.")
    ]
    if os.environ.get("WAVE_DB"):
        try:
            probes.append(Probe("WAVE_DB", True, str(client.locate(""))))
        except ToolError as error:
            probes.append(Probe("WAVE_DB", False, error.message))
    return probes
