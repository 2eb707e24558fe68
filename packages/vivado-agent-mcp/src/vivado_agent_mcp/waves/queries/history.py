"""What one signal did."""

import numpy as np

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.queries import Answer, counted, page
from vivado_agent_mcp.waves.trace import Times, Trace, Window

_MOST_ALIASES = 4


def answer(
    dump: Dump,
    *,
    signal: str,
    at: str,
    start: str,
    end: str,
    radix: str,
    edge: str,
    offset: int,
    limit: int,
) -> Answer:
    window = dump.window(start, end)
    time = dump.moment(at) if at else window.start
    trace = dump.trace(signal, Window(min(window.start, time), max(window.end, time)))
    declared, show = trace.signal, dump.timescale.show
    result: Answer = {"signal": declared.name} | declared.described()
    if aliases := [s.name for s in dump.index.nets.get(declared.key, []) if s != declared]:
        result["aliases"] = aliases[:_MOST_ALIASES]
    if at:
        result |= _moment(dump, trace, time, radix)
    result |= _activity(dump, trace, window)
    if not at or start or end or edge != "any":
        result |= _clock(dump, trace, window) if declared.width == 1 else {}
        indices = _listed(trace, window, edge)
        rows = (
            {"time": show(trace.times[i]), "value": declared.show(trace.values[i], radix)}
            for i in indices[offset:]
        )
        result |= page("changes", rows, len(indices), offset, limit)
        del result["total"]  # it would be taken for a count of changes
    span = f" from {show(window.start)} to {show(window.end)}"
    return {"summary": _summary(result, span)} | result


def _listed(trace: Trace, window: Window, edge: str) -> range | Times:
    """The edges of one kind, or else every entry from the one that holds at the start."""
    if edge == "any":
        return range(max(0, trace.index_at(window.start)), trace.index_at(window.end) + 1)
    edges = window.within(trace.rising if edge == "rising" else trace.falling)
    return trace.times.searchsorted(edges)


def _moment(dump: Dump, trace: Trace, time: int, radix: str) -> Answer:
    show, index = dump.timescale.show, trace.index_at(time)
    result: Answer = {"at": show(time), "value": trace.signal.show(trace.at(time), radix)}
    if index + 1 < len(trace):
        result["until"] = show(trace.times[index + 1])
    if index >= 0:
        result["since"] = show(trace.times[index])
        paused = dump.paused(trace, index)
        result["unknown"] = index in trace.unknown and not paused
        if paused:
            dump.notes.append("Dumping was switched off then, so the design's value is not known.")
        if index and trace.times[index] == time:  # what a clock edge at this time sampled
            result["value_before"] = trace.signal.show(trace.values[index - 1], radix)
    return result


def _activity(dump: Dump, trace: Trace, window: Window) -> Answer:
    def first(indices: Times) -> str | None:
        """The earliest of these entries that holds within the window."""
        indices = indices[indices.searchsorted(trace.index_at(window.start)) :]
        for time in trace.times[indices[: len(dump.reader.pauses) + 1]] if len(indices) else ():
            if time <= window.end and time not in dump.reader.pauses:
                return dump.timescale.show(time)
        return None

    changes = len(window.within(trace.times if trace.signal.kind == "event" else trace.times[1:]))
    result: Answer = {"toggle_count": changes, "change_count": changes}
    if trace.signal.width == 1:
        rising, falling = len(window.within(trace.rising)), len(window.within(trace.falling))
        result |= {"toggle_count": rising + falling, "rising": rising, "falling": falling}
    if not (dump.reader.seeks and window.start):
        result["first_time"] = dump.timescale.show(trace.times[0]) if len(trace) else None
    if trace.signal.kind == "bits":
        result["first_x"] = first(trace.unknown)
        result["first_x_after_known"] = first(trace.spoilt)
        result["first_z"] = first(trace.floating)
    return result


def _clock(dump: Dump, trace: Trace, window: Window) -> Answer:
    """Period and duty, if most cycles are alike. Rounding to ticks can make them differ by one."""
    edges = window.of(trace.rising)
    periods, highs = (column[edges.start : max(0, edges.stop - 1)] for column in trace.cycles)
    if len(periods) < 2:
        return {}
    shortest, longest = int(periods.min()), int(periods.max())
    usual, clock = shortest, {}
    if shortest != longest:
        usual = int(np.partition(periods, len(periods) // 2)[len(periods) // 2])
        alike = abs(periods - usual) <= usual // 50
        if alike.mean() < 0.8:
            return {}
        periods, highs = periods[alike], highs[alike]
        show = dump.timescale.show
        clock = {"shortest_period": show(shortest), "longest_period": show(longest)}
    elapsed = int(periods.sum())
    return {
        "clock": {
            "period": dump.timescale.show(usual),
            "frequency_mhz": float(
                f"{len(periods) / float(elapsed * dump.timescale.tick) / 1e6:.6g}"
            ),
            "duty_percent": round(100 * int(highs.sum()) / elapsed, 2),
        }
        | clock
    }


def _summary(result: Answer, span: str) -> str:
    name = result["signal"]
    if "at" in result:
        if result["value"] is None:
            return f"{name} has no value yet at {result['at']}."
        value = str(result["value"])[:200]
        if "value_before" in result:
            before = str(result["value_before"])[:200]
            return f"{name} changes from {before} to {value} at {result['at']}."
        return f"{name} is {value} at {result['at']}, and has been since {result['since']}."
    if not result["change_count"] and result["changes"]:
        return f"{name} stays {str(result['changes'][0]['value'])[:200]}{span}."
    verb = "toggles" if result["width"] == 1 else "changes"
    summary = f"{name} {verb} {counted(result['toggle_count'], 'time')}{span}"
    if result["change_count"] != result["toggle_count"]:
        summary += f", of {counted(result['change_count'], 'change')} in all"
    if clock := result.get("clock"):
        summary += f", with a period of {clock['period']} and {clock['duty_percent']:g}% duty"
    if late := result.get("first_x_after_known"):
        summary += f", and goes X at {late}"
    return f"{summary}."
