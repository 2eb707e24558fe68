"""Which signals a failed check was about, and when in the dump it failed."""

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.index import depth, dotted
from vivado_agent_mcp.waves.queries import Answer
from vivado_agent_mcp.waves.signals import Signal
from vivado_agent_mcp.waves.trace import Window

_MOST = 4
_MOST_WITNESSES = 32


def answer(
    dump: Dump, *, words: list[str], scope: str, time: str, own_time: bool = False
) -> Answer:
    """`words` are those of the check and its message, the likeliest first.

    `own_time` says that the testbench printed the time, and without a unit.
    """
    steps = set(dotted(scope).lower().split("."))

    def distance(signal: Signal) -> tuple[int, int]:
        return -len(steps & set(signal.name.lower().split(".")[:-1])), depth(signal)

    found: dict[str, str] = {}
    for word in words:
        # `duty(i)` is an element of an array, or a bit of a vector.
        stem = dotted(word).partition("[")[0]
        candidates = dump.index.candidates(word) or dump.index.candidates(stem)
        if signal := min(candidates, key=distance, default=None):
            found.setdefault(signal.key, signal.name)
    # A simulator that stops on a failure may not dump that last step. One that gives no time
    # has crashed, where the dump ends.
    ticks = int(dump.timescale.ticks(time)) if time else dump.reader.end
    ticks = _in_likeliest_unit(dump, ticks) if own_time else ticks
    return {
        "signals": list(found.values())[:_MOST],
        "time": dump.timescale.show(ticks) if time else None,
        "at": dump.timescale.show(min(ticks, dump.reader.end)),
    }


def _in_likeliest_unit(dump: Dump, number: int) -> int:
    """`%t` prints ticks, but `%d` prints `$time` in the module's unit, which is usually 1 ns."""
    per_ns = int(dump.timescale.ticks("1ns"))
    if per_ns <= 1 or number % per_ns == 0 or number * per_ns > dump.reader.end:
        return number
    outermost = sorted(dump.select([]), key=depth)[:_MOST_WITNESSES]
    moment = Window(number, number)
    busy = any(len(moment.within(trace.times)) for trace in dump.sweep(outermost, moment))
    return number if busy else number * per_ns
