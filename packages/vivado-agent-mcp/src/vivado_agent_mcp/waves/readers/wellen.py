"""VCD, FST and GHW through pywellen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import pywellen

from vivado_agent_mcp.waves.errors import WaveError, damaged
from vivado_agent_mcp.waves.readers import Reader, fst, ghw, layout
from vivado_agent_mcp.waves.signals import Kind, Signal
from vivado_agent_mcp.waves.trace import Trace, Window

_SIGNED = {"Integer", "Int", "ShortInt", "LongInt", "Byte", "signed", "unresolved_signed"}
_GHDL_OMITS = "In this format GHDL leaves out or spoils records, arrays and more: dump a GHW."


def _declared(var: Any) -> Signal:
    kind: Kind = "bits"
    declared, width, enum = var.var_type, var.bitwidth, var.enum_type
    if not width:
        kind, width = "real" if var.is_real else "string" if var.is_string else "event", None
    elif declared == "Enum":
        kind = "enum"
    labels = enum and {int(bits, 2): label for bits, label in enum[1] if not bits.strip("01")}
    name = var.full_name.replace(".[", "[")
    key = str(var.signal_ref)  # the objects themselves never compare equal
    signed = declared in _SIGNED or (var.vhdl_type_name or "").lower() in _SIGNED
    return Signal(name, key, kind, width, signed, declared == "Reg", labels)


def _is_lost(var: Any) -> bool:
    """GHDL 2 cuts an integer to one bit in an FST, and writes no values for a real."""
    return bool(var.var_type == "Integer" and var.bitwidth == 1) or (var.is_real and not var.signal)


class WellenReader(Reader):
    def __init__(self, path: Path, file_format: str, memory_limit: int) -> None:
        self.format, self._path = file_format, path
        self._vcd = layout.Vcd(path) if file_format == "VCD" else None
        self._source = str(self._vcd.path if self._vcd else path)
        self.truncated = bool(self._vcd and self._vcd.truncated)
        # Loading a VCD keeps all of it, compressed. Streaming keeps nothing but reads it each time.
        self._too_big = file_format == "VCD" and path.stat().st_size > memory_limit / 2
        with self._parsing():
            self._wave = pywellen.Waveform(self._source)
            variables = list(self._wave.all_vars())
            if file_format != "GHW" and "GHDL" in (self._wave.version or ""):
                self.omits = _GHDL_OMITS
                variables = [var for var in variables if self._vcd or not _is_lost(var)]
            self.signals = [_declared(var) for var in variables]
        self._variables = {s.key: var for s, var in zip(self.signals, variables, strict=True)}
        scale = self._wave.timescale
        exponent = scale.unit.to_exponent() if scale else None
        self.tick = None if exponent is None else scale.factor * Fraction(10) ** exponent

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except BaseException as error:  # a Rust panic is no Exception
            if "not yet implemented" in str(error):
                message = f"pywellen cannot read {self._path} ({error}). Dump FST or VCD instead."
                raise WaveError("WAVE_FORMAT", message) from None
            raise damaged(self._path, error) from None

    @cached_property
    def end(self) -> int:
        if self._vcd:
            return self._vcd.end
        with self._parsing():
            if self.format == "FST":
                return fst.end(self._path)
            histories = (var.signal for var in self._variables.values())
            last: int = max((h[len(h) - 1][0] for h in histories if len(h)), default=0)
        return last + ghw.idle_tail(self._path)

    @cached_property
    def pauses(self) -> list[int]:
        if self._vcd:
            return self._vcd.pauses()
        with self._parsing():
            return fst.pauses(self._path) if self.format == "FST" else []

    @cached_property
    def _bounds(self) -> dict[str, tuple[int, int]]:
        if self._vcd:
            return self._vcd.bounds()
        with self._parsing():
            return fst.bounds(self._path) if self.format == "FST" else ghw.bounds(self._path)

    def bounds(self, signal: Signal) -> tuple[int, int] | None:
        return self._bounds.get(signal.name)

    def read(self, signals: Sequence[Signal], window: Window | None) -> Iterable[Trace]:
        with self._parsing():
            # One pass over an FST for many signals beats a pass for each.
            if self._too_big or (self.format == "FST" and len(signals) > 4):
                return self._stream(signals)
            return [
                Trace.of(signal, chain.from_iterable(self._variables[signal.key].signal))
                for signal in signals
            ]

    def _stream(self, signals: Sequence[Signal]) -> list[Trace]:
        flat: dict[str, list[Any]] = defaultdict(list)
        variables = [self._variables[key] for key in {signal.key for signal in signals}]
        # A stream gives each variable only once, so every pass needs a new one.
        pywellen.WaveformStream(self._source).stream_changes(
            lambda time, key, value: flat[str(key)].extend((time, value)), variables
        )
        return [Trace.of(signal, flat[signal.key]) for signal in signals]
