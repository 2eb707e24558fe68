"""A picture of some signals, and the same view for a waveform viewer."""

from pathlib import Path

from vivado_agent_mcp.waves import plot, viewers
from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.index import depth
from vivado_agent_mcp.waves.queries import Answer, counted
from vivado_agent_mcp.waves.trace import Trace, Window

_MOST_ROWS = 32
_CHANGES_AROUND = 24


def answer(
    dump: Dump, *, signals: list[str], start: str, end: str, marker: str, radix: str, viewer: str
) -> Answer:
    window, show = dump.window(start, end), dump.timescale.show
    mark = dump.moment(marker) if marker else None
    names = [name for given in signals for name in _expand(dump, given)] or _outermost(dump)
    if len(names) > _MOST_ROWS:
        dump.notes.append(f"Only the first {_MOST_ROWS} of {len(names)} signals are drawn.")
    traces = [dump.trace(name, window) for name in names[:_MOST_ROWS]]
    if mark is not None and not start and not end:
        window = _around(mark, traces, window)
    result: Answer = {
        "summary": f"Drew {counted(len(traces), 'signal')} from {show(window.start)} "
        f"to {show(window.end)}.",
        "signals": [trace.signal.name for trace in traces],
        "start": show(window.start),
        "end": show(window.end),
        "png": plot.draw(traces, window, dump.timescale, mark, radix),
    }
    if viewer != "none":
        rows = [viewers.Row(trace.signal.name, _range(dump, trace)) for trace in traces]
        view = viewers.View(
            Path(dump.path), dump.reader.format, dump.timescale, rows, window, mark, radix
        )
        result["view"] = viewers.verdi(view) if viewer == "verdi" else viewers.gtkwave(view)
    return result


def _expand(dump: Dump, name: str) -> list[str]:
    is_glob = ("*" in name or "?" in name) and name not in dump.index.named
    return [s.name for s in dump.select([name])] if is_glob else [name]


def _outermost(dump: Dump) -> list[str]:
    signals = dump.select([])
    top = min(map(depth, signals))
    return [signal.name for signal in signals if depth(signal) == top]


def _range(dump: Dump, trace: Trace) -> str:
    signal = trace.signal
    if signal.kind != "bits" or signal.width == 1 or signal.name not in dump.index.named:
        return ""
    return "[{}:{}]".format(*dump.bounds(signal))


def _around(mark: int, traces: list[Trace], whole: Window) -> Window:
    """As much before and after the marker as leaves the busiest signal legible."""
    start, end = whole
    for trace in traces:
        here = trace.index_at(mark)
        if here > _CHANGES_AROUND:
            start = max(start, int(trace.times[here - _CHANGES_AROUND]))
        if here + _CHANGES_AROUND < len(trace):
            end = min(end, int(trace.times[here + _CHANGES_AROUND]))
    return Window(start, end)
