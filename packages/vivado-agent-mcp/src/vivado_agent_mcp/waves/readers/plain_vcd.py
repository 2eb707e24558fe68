"""VCD through pyvcd, for platforms that have no pywellen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from vcd.reader import Token, TokenKind, VarDecl, VCDParseError, tokenize

from vivado_agent_mcp.waves.errors import damaged
from vivado_agent_mcp.waves.readers import Reader, layout
from vivado_agent_mcp.waves.signals import Kind, Signal, Value, from_bits
from vivado_agent_mcp.waves.times import seconds
from vivado_agent_mcp.waves.trace import Trace, Window, merged

_KINDS: dict[str, Kind] = {
    "real": "real",
    "realtime": "real",
    "shortreal": "real",
    "real_parameter": "real",
    "string": "string",
    "event": "event",
}
_WIDEST = 1 << 24
_BITS = (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR)
_OTHERS = (TokenKind.CHANGE_REAL, TokenKind.CHANGE_STRING)


class PlainVcdReader(Reader):
    format = "VCD"

    def __init__(self, path: Path) -> None:
        self._path, self._vcd = path, layout.Vcd(path)
        self.truncated, self.tick = self._vcd.truncated, None
        self._parts: dict[str, list[VarDecl]] = {}
        """By key: one declaration, or those of a bus declared bit by bit, highest first."""
        scopes: list[str] = []
        declared: dict[str, dict[Any, VarDecl]] = defaultdict(dict)
        for token in self._tokens():
            if token.kind is TokenKind.SCOPE:
                scopes.append(token.scope.ident)
            elif token.kind is TokenKind.UPSCOPE:
                del scopes[-1:]
            elif token.kind is TokenKind.TIMESCALE:
                self.tick = seconds(str(token.timescale))
            elif token.kind is TokenKind.VAR:
                var = token.var
                if var.size > _WIDEST:
                    raise damaged(path, f"{var.reference} is over {_WIDEST} bits wide")
                element = isinstance(var.bit_index, int) and var.size > 1
                name = ".".join(filter(None, [*scopes, var.ref_str if element else var.reference]))
                declared[name].setdefault(var.bit_index, var)
            elif token.kind is TokenKind.ENDDEFINITIONS:
                break
        self.signals = [self._joined(name, parts.values()) for name, parts in declared.items()]

    def _tokens(self) -> Iterator[Token]:
        with self._vcd.path.open("rb") as file:
            try:
                yield from tokenize(file)
            except (VCDParseError, ValueError) as error:
                raise damaged(self._path, error) from None

    def _joined(self, name: str, declarations: Iterable[VarDecl]) -> Signal:
        def position(var: VarDecl) -> int:
            return max(var.bit_index) if isinstance(var.bit_index, tuple) else var.bit_index or 0

        parts = sorted(declarations, key=position, reverse=True)
        key, declared = " ".join(part.id_code for part in parts), parts[0].type_.value
        self._parts[key] = parts
        if kind := _KINDS.get(declared):
            return Signal(name, key, kind, None)
        width = sum(part.size for part in parts)
        return Signal(name, key, "bits", width, declared == "integer", declared == "reg")

    @cached_property
    def _changes(self) -> dict[str, list[Value]]:
        widths = {part.id_code: part.size for parts in self._parts.values() for part in parts}
        changes: dict[str, list[Value]] = {code: [] for code in widths}
        now = 0
        for token in self._tokens():
            if token.kind is TokenKind.CHANGE_TIME:
                if token.time_change < now:
                    raise damaged(self._path, f"time goes back from {now} to {token.time_change}")
                now = token.time_change
            elif token.kind in _BITS or token.kind in _OTHERS:
                change: Any = token.data
                code, value = change
                if code not in changes:
                    raise damaged(self._path, f"it changes {code!r}, which it does not declare")
                if isinstance(value, str) and token.kind in _BITS:
                    value = from_bits(value, widths[code])
                changes[code] += now, value
        return changes

    @cached_property
    def end(self) -> int:
        return self._vcd.end

    @cached_property
    def pauses(self) -> list[int]:
        return self._vcd.pauses()

    def bounds(self, signal: Signal) -> tuple[int, int] | None:
        return self._vcd.bounds().get(signal.name)

    def read(self, signals: Sequence[Signal], window: Window | None) -> Iterable[Trace]:
        return map(self._trace, signals)

    def _trace(self, signal: Signal) -> Trace:
        parts = self._parts[signal.key]
        if len(parts) == 1:
            return Trace.of(signal, self._changes[signal.key])
        traces = [Trace.of(signal._replace(width=p.size), self._changes[p.id_code]) for p in parts]
        changes: list[Value] = []
        for time in merged(trace.times for trace in traces).tolist():
            bits = "".join(
                trace.signal.bits("x" * part.size if (value := trace.at(time)) is None else value)
                for part, trace in zip(parts, traces, strict=True)
            )
            changes += time, from_bits(bits, len(bits))
        return Trace.of(signal, changes)
