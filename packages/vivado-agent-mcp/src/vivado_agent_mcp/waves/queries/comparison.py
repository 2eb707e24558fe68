"""Where two runs part."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import product

import numpy as np

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.index import depth, dotted
from vivado_agent_mcp.waves.queries import Answer, counted, page
from vivado_agent_mcp.waves.readers import layout
from vivado_agent_mcp.waves.signals import Signal
from vivado_agent_mcp.waves.times import Timescale
from vivado_agent_mcp.waves.trace import Column, Trace, Window, merged

_MOST_UNMATCHED = 5


def answer(
    good: Dump,
    bad: Dump,
    *,
    signals: list[str],
    scope: str,
    start: str,
    end: str,
    radix: str,
    offset: int,
    limit: int,
) -> Answer:
    ticks = good.timescale.tick, bad.timescale.tick
    scale = Timescale(Fraction(1, math.lcm(*(tick.denominator for tick in ticks))))
    good_step, bad_step = (int(tick / scale.tick) for tick in ticks)
    ends = good.reader.end * good_step, bad.reader.end * bad_step
    shorter, step = (good, good_step) if ends[0] <= ends[1] else (bad, bad_step)
    window = Window(*(time * step for time in shorter.window(start, end)))

    chosen = good.select(signals, scope)
    pairs = _pairs(good, bad, chosen)
    if not pairs:
        raise WaveError(
            "NO_COMMON_SIGNALS",
            f"{good.path.name} and {bad.path.name} share none of these signals. "
            "Check with list_signals that both are dumps of the same design.",
        )
    # Each net once, under its innermost name.
    nets = list(
        {(a.key, b.key): (a, b) for a, b in sorted(pairs, key=lambda p: depth(p[0]))}.values()
    )
    if layout.are_twins(good.path, bad.path):  # as when a run is repeated
        nets = []
    found = []
    sweeps = good.sweep([a for a, _ in nets]), bad.sweep([b for _, b in nets])
    for a, b in zip(*sweeps, strict=True):
        times = _differences(_scaled(a, good_step, b), _scaled(b, bad_step, a), window)
        sides = (good, a, good_step), (bad, b, bad_step)
        dumped = (
            time
            for time in map(int, times)
            if not any(dump.paused(t, t.index_at(time // step)) for dump, t, step in sides)
        )
        if (time := next(dumped, None)) is not None:
            values = {
                "good": a.signal.show(a.at(time // good_step), radix),
                "bad": b.signal.show(b.at(time // bad_step), radix),
            }
            found.append((time, b.signal, values))
    found.sort(key=lambda row: (row[0], not row[1].variable, len(bad.index.nets[row[1].key])))

    rows = [{"time": scale.show(time), "signal": s.name} | values for time, s, values in found]
    result = page("differences", rows[offset:], len(rows), offset, limit)
    result |= {"first_difference": rows[0] if rows else None, "compared": len(pairs)}
    summary = (
        f"The {counted(len(pairs), 'shared signal')} agree from {scale.show(window.start)} "
        f"to {scale.show(window.end)}"
    )
    if rows:
        summary = "The runs part at {time}: {signal} is {bad}, and {good} in the good run"
        summary = summary.format_map({key: str(text)[:200] for key, text in rows[0].items()})
    if ends[0] != ends[1]:
        summary += f"; {shorter.path.name} ends first, at {scale.show(min(ends))}"
    for side, among, paired in (
        ("good", chosen, {a.name for a, _ in pairs}),
        ("bad", [] if signals or scope else bad.select([]), {b.name for _, b in pairs}),
    ):
        if alone := [signal.name for signal in among if signal.name not in paired]:
            result[f"only_in_{side}"] = {"total": len(alone), "names": alone[:_MOST_UNMATCHED]}
            summary += f"; only the {side} run has {counted(len(alone), 'more signal')}"
    return {"summary": f"{summary}."} | result


def _pairs(good: Dump, bad: Dump, chosen: list[Signal]) -> list[tuple[Signal, Signal]]:
    """By path. Simulators differ in letter case and in outer scopes, such as Verilator's TOP."""

    def by_path(signals: list[Signal], outer: int) -> dict[str, Signal]:
        paths = ((dotted(s.name).lower().split(".", outer)[outer:], s) for s in signals)
        return {path[0]: signal for path, signal in paths if path}

    exact = [(s, bad.index.named[s.name]) for s in chosen if s.name in bad.index.named]
    if len(exact) == len(chosen):
        return exact
    ours = [by_path(chosen, outer) for outer in range(3)]
    theirs = [by_path(bad.select([]), outer) for outer in range(3)]
    # Dropping scopes on both sides can pair strangers, so it is the last resort.
    for choices in (((0, 0), (0, 1), (1, 0)), tuple(product((1, 2), repeat=2))):
        tries = [
            [(s, theirs[j][p]) for p, s in ours[i].items() if p in theirs[j]] for i, j in choices
        ]
        if best := max([exact, *tries], key=len):
            return best
    return []


def _scaled(trace: Trace, step: int, other: Trace) -> Trace:
    """On the common timescale, and with an enum by name if the other dump has only names."""
    signal = trace.signal
    values: Column = trace.values
    if signal.labels and other.signal.kind == "string":
        values = np.array([signal.show(value) for value in values], object)
    elif step == 1:
        return trace
    return Trace(signal, trace.times * step, values)


def _differences(a: Trace, b: Trace, window: Window) -> Iterable[int]:
    if not len(a) or not len(b):
        return [] if len(a) == len(b) else [window.start]
    if np.array_equal(a.times, b.times) and np.array_equal(a.values, b.values):
        return []
    # One dump may have been switched on later than the other.
    start = max(window.start, int(a.times[0]), int(b.times[0]))
    times = Window(start, window.end).within(merged([np.array([start]), a.times, b.times]))
    ours, theirs = (t.values[t.times.searchsorted(times, "right") - 1] for t in (a, b))
    differing: Iterable[int] = times[ours != theirs]
    return differing
