"""Which signals went X first, and which never left it."""

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.index import depth
from vivado_agent_mcp.waves.queries import Answer, counted, page
from vivado_agent_mcp.waves.signals import Signal

_MOST_NEVER_KNOWN = 10


def answer(dump: Dump, *, scope: str, start: str, end: str, offset: int, limit: int) -> Answer:
    window, show = dump.window(start, end), dump.timescale.show
    # A net goes by its innermost name, which is the nearest to its driver.
    nets = {s.key: s for s in sorted(dump.select([], scope), key=depth) if s.kind == "bits"}

    def likely_source(signal: Signal) -> tuple[bool, int, int]:
        """Registers come before wires, and a unit's own signals before its ports."""
        return not signal.variable, len(dump.index.nets[signal.key]), -depth(signal)

    spoilt: list[tuple[int, Signal, object]] = []
    never: list[Signal] = []
    for trace in dump.sweep(list(nets.values()), window._replace(start=0)):
        if not len(trace.unknown):
            continue
        times = window.within(trace.times[trace.spoilt]).tolist()
        if (time := next((t for t in times if t not in dump.reader.pauses), None)) is not None:
            spoilt.append((time, trace.signal, trace.signal.show(trace.at(time))))
        last = trace.index_at(window.end)
        if last in trace.unknown and last < len(trace.odd) and trace.odd[last] == last:
            never.append(trace.signal)
    spoilt.sort(key=lambda found: (found[0], likely_source(found[1])))
    never.sort(key=likely_source)

    rows = ({"time": show(t), "signal": s.name, "value": value} for t, s, value in spoilt[offset:])
    result = page("events", rows, len(spoilt), offset, limit)
    result["never_known"] = [signal.name for signal in never[:_MOST_NEVER_KNOWN]]
    result["never_known_total"] = len(never)
    summary = (
        f"No signal goes from a known value to X from {show(window.start)} to {show(window.end)}"
    )
    if spoilt:
        time, signal, _ = spoilt[0]
        summary = f"{signal.name} goes X at {show(time)}, the first of {len(spoilt)} to do so"
    if never:
        summary += (
            f"; {counted(len(never), 'signal')} never had a known value, such as {never[0].name}, "
            "which points to a missing reset or driver"
        )
    return {"summary": f"{summary}."} | result
