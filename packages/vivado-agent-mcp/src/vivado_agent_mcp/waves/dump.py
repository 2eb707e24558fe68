"""An open dump: names, times and cached traces, over any reader."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.index import SELECT, Index, dotted
from vivado_agent_mcp.waves.readers import Reader
from vivado_agent_mcp.waves.signals import Signal
from vivado_agent_mcp.waves.times import UNITS, Timescale
from vivado_agent_mcp.waves.trace import Trace, Window

_CACHED_CHANGES = 5_000_000
_BATCH = 256


class Dump:
    def __init__(self, path: Path, reader: Reader) -> None:
        self.path, self.reader = path, reader
        self.index = Index(reader.signals, path.name, reader.omits)
        self.timescale = Timescale(reader.tick or UNITS["ns"])
        self.notes: list[str] = []
        """What the reader of the current answer should know. Cleared for each question."""
        self._traces: dict[tuple[str, Window | None], Trace] = {}

    def facts(self) -> dict[str, Any]:
        """What every answer says about its dump."""
        facts: dict[str, Any] = {
            "wave_path": str(self.path),
            "timescale": str(self.timescale),
            "end_time": self.timescale.show(self.reader.end),
        }
        notes = [*self.notes]
        if self.reader.truncated:
            facts["truncated"] = True
            notes.append(
                f"{self.path.name} is truncated: it stops in the middle of a line at "
                f"{facts['end_time']}, so values at that time may be incomplete."
            )
        if not self.reader.tick:
            notes.append(f"{self.path.name} declares no timescale; its ticks are shown as ns.")
        return facts | {"notes": list(dict.fromkeys(notes))}

    def moment(self, text: str) -> int:
        ticks = self.timescale.ticks(text)
        if ticks > self.reader.end:
            end = self.timescale.show(self.reader.end)
            cut = " and is truncated" if self.reader.truncated else ""
            raise WaveError(
                "TIME_PAST_END",
                f"{text} is past the end of {self.path.name}, which ends at {end}{cut}. "
                "Ask about an earlier time, or simulate for longer.",
                {"end_time": end},
            )
        return math.floor(ticks)

    def window(self, start: str = "", end: str = "") -> Window:
        first = self.moment(start) if start else 0
        last = math.floor(self.timescale.ticks(end)) if end else self.reader.end
        if last < first:
            raise WaveError("INVALID_TIME", f"end ({end}) is before start ({start}). Swap them.")
        if last > self.reader.end:
            stop = self.timescale.show(self.reader.end)
            self.notes.append(f"{end} is past the end of {self.path.name}, which ends at {stop}.")
        return Window(first, min(last, self.reader.end))

    def trace(self, name: str, window: Window | None = None, scope: str = "") -> Trace:
        """Of a signal or some of its bits. It covers at least `window`."""
        if signal := self.index.find(name, scope):
            return self.trace_of(signal, window)
        select = SELECT.fullmatch(dotted(name))
        signal = self.index.find(select[1], scope) if select else None
        if not select or not signal or not signal.width:
            raise self.index.unknown(name)
        first, last = int(select[2]), int(select[3] or select[2])
        whole = self.trace_of(signal, window)
        declared = self.reader.bounds(signal)
        if not declared and select[3] and abs(first - last) + 1 == signal.width:
            return whole
        left, right = self.bounds(signal)
        if (first, last) == (left, right):
            return whole
        part = f"{signal.name}{dotted(name)[select.end(1) :]}"
        backwards = (first - last) * (left - right) < 0
        if backwards or not all(min(left, right) <= i <= max(left, right) for i in (first, last)):
            message = f"There is no {part}: the bits of {signal.name} are [{left}:{right}]."
            raise WaveError("UNKNOWN_SIGNAL", message, {"nearest": [signal.name]})
        low, high = sorted((abs(first - right), abs(last - right)))
        return whole.part(part, high, low)

    def bounds(self, signal: Signal) -> tuple[int, int]:
        if declared := self.reader.bounds(signal):
            return declared
        if signal.width != 1 and not signal.signed:
            self.notes.append(f"The dump gives {signal.name} no range: bit 0 is the rightmost.")
        return (signal.width or 1) - 1, 0

    def paused(self, trace: Trace, index: int) -> bool:
        """Whether an entry is the X that stands for a spell in which dumping was off."""
        return index in trace.odd and int(trace.times[index]) in self.reader.pauses

    def trace_of(self, signal: Signal, window: Window | None = None) -> Trace:
        whole = window is None or not self.reader.seeks or window == (0, self.reader.end)
        key = (signal.name, None if whole else window)
        trace = self._traces.pop(key, None)
        if trace is None:
            (trace,) = self.reader.read([signal], key[1])
            room = _CACHED_CHANGES - len(trace) - sum(map(len, self._traces.values()))
            while room < 0 and self._traces:
                room += len(self._traces.pop(next(iter(self._traces))))
        self._traces[key] = trace  # last, as the most recently used
        return trace

    def sweep(self, signals: Sequence[Signal], window: Window | None = None) -> Iterator[Trace]:
        """Traces of many signals, in order, without keeping them."""
        for first in range(0, len(signals), _BATCH):
            yield from self.reader.read(signals[first : first + _BATCH], window)

    def select(self, patterns: Iterable[str], scope: str = "") -> list[Signal]:
        """The signals that any of the patterns fits; all of them when there is none."""
        chosen: dict[str, Signal] = {}
        for pattern in list(patterns) or [""]:
            found = self.index.matching(pattern, scope)
            if not found:
                raise self.index.unknown(pattern or scope)
            chosen |= {signal.name: signal for signal in found}
        return list(chosen.values())
