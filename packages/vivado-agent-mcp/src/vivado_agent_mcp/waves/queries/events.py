"""When a condition holds."""

from collections.abc import Iterator

import numpy as np

from vivado_agent_mcp.waves import condition as conditions
from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.logic import Condition
from vivado_agent_mcp.waves.queries import Answer, counted, page
from vivado_agent_mcp.waves.trace import Times, Trace, Window, merged, starts_of_runs


def answer(
    dump: Dump,
    *,
    condition: str,
    clock: str,
    edge: str,
    scope: str,
    show: list[str],
    start: str,
    end: str,
    radix: str,
    offset: int,
    limit: int,
) -> Answer:
    window, written = dump.window(start, end), dump.timescale.show

    def load(name: str) -> Trace:
        # The clock edge before the window can lie any distance back.
        trace = dump.trace(name, window._replace(start=0) if clock else window, scope)
        return trace.as_level() if trace.signal.kind == "event" else trace

    test = Condition(conditions.parse(condition), load)
    if not test.traces:
        raise conditions.invalid("The condition names no signal.")
    shown = test.traces | {name: load(name) for name in show}
    if clock:
        times, undecided = _on_edges(test, _edges(load(clock).as_level(), edge), window)
        ends = None
    else:
        times, ends, undecided = _stretches(test, window)

    def rows() -> Iterator[Answer]:
        for index in range(offset, len(times)):
            time = int(times[index])
            row: Answer = {"time": written(time)}
            if ends is not None and not (test.looks_back and ends[index] == time + 1):
                row["until"] = written(ends[index]) if ends[index] <= window.end else None
            sampled = time - 1 if clock else time
            values = {name: t.signal.show(t.at(sampled), radix) for name, t in shown.items()}
            yield row | {"values": values}

    result = page("events", rows(), len(times), offset, limit)
    result["signals"] = list(dict.fromkeys(trace.signal.name for trace in test.traces.values()))
    summary = f"{condition[:200]} never holds from {written(window.start)} to {written(window.end)}"
    if len(times):
        count = f"on {counted(len(times), f'{edge} edge')} of {clock}"
        count = count if clock else counted(len(times), "time")
        summary = f"{condition[:200]} holds {count}, first at {written(times[0])}"
    if len(undecided):
        result["first_undecided"] = written(undecided[0])
        cause = "a pause in dumping" if undecided[0] in dump.reader.pauses else "X or Z"
        summary += f"; {cause} leaves it undecided at {result['first_undecided']}"
    return {"summary": f"{summary}."} | result


def _edges(clock: Trace, edge: str) -> Times:
    if clock.signal.width != 1:
        raise WaveError("INVALID_CLOCK", f"{clock.signal.name} is not one bit. Name a clock.")
    return clock.rising if edge == "rising" else clock.falling


def _on_edges(test: Condition, edges: Times, window: Window) -> tuple[Times, Times]:
    """As a flip-flop sees it: with the values from just before each edge."""
    samples = np.concatenate([[-1], edges - 1])

    def earlier(times: Times) -> Times:
        return samples[np.maximum(samples.searchsorted(times) - 1, 0)]

    edges = window.within(edges)
    value = test.sample(edges - 1, earlier)
    return edges[value.true], edges[~value.known]


def _stretches(test: Condition, window: Window) -> tuple[Times, Times, Times]:
    """When it becomes true, when it stops being so, and when it is undecided."""
    changes = [
        window.within(trace.times + delay if delay else trace.times)
        for trace in test.traces.values()
        for delay in range(test.looks_back + 1)  # an edge is true for one tick
    ]
    times = merged([np.array([window.start]), *changes])
    value = test.sample(times, lambda times: times - 1)
    true = value.true
    turns = starts_of_runs(true)
    bounds = np.append(times[turns], window.end + 1)
    return bounds[:-1][true[turns]], bounds[1:][true[turns]], times[~value.known]
