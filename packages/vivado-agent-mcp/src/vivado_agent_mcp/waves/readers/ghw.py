"""What pywellen does not give of a GHW: its end, and the ranges of its vectors."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from vivado_agent_mcp.waves.readers import layout

Bounds = tuple[int, int]

# GHDL's numbers for kinds of type.
_ENUMS, _INTEGERS, _REAL, _PHYSICALS = (22, 23), (25, 26), 27, (28, 29)
_ARRAY, _RECORD, _SCALAR_SUBTYPE, _BOUNDED, _UNBOUNDED = 31, 32, 34, (35, 38), (37, 39)
# And for entries of the hierarchy.
_FOR_GENERATE, _PROCESS, _END_OF_SCOPE, _FIRST_SIGNAL = 5, 13, 15, 16
_DOWNTO = 0x80

_STRING = re.compile(rb"([^\x00-\x1f\x80-\x9f]*)([\x80-\x9f]*[\x00-\x1f])")
# A step without events: its distance in time, between two of the zeros that close a step.
_IDLE_STEP = re.compile(rb"(?<!\0\0)\0([\x80-\xff]{0,9}[\x00-\x3f])\0\Z")


@dataclass(frozen=True)
class _Type:
    kind: int
    scalars: int | None = 1
    """How many a signal of it holds. None until it is bounded."""
    element: "_Type | None" = None
    dimensions: int = 0
    bounds: Bounds | None = None
    fields: dict[str, "_Type"] = field(default_factory=dict)

    def ranges(self, name: str) -> Iterator[tuple[str, Bounds]]:
        for part, inner in self.fields.items():
            yield from inner.ranges(f"{name}.{part}")
        if self.element and self.bounds:
            yield name, self.bounds
            if self.element.kind in (_ARRAY, _RECORD):
                for index in range(min(self.bounds), max(self.bounds) + 1):
                    yield from self.element.ranges(f"{name}[{index}]")


def _record(fields: dict[str, _Type]) -> _Type:
    sizes = [inner.scalars for inner in fields.values()]
    return _Type(_RECORD, None if None in sizes else sum(filter(None, sizes)), fields=fields)


class _Header:
    """Its sections of strings, types and hierarchy, read in that order."""

    def __init__(self, data: layout.Bytes) -> None:
        self._data, self._at = data, 0
        self._strings, shared = [""], 0
        for _ in range(self._section(b"STR", 2)):
            entry = _STRING.match(data, self._at)
            if not entry:
                raise ValueError("its strings are cut short")
            self._strings.append(self._strings[-1][:shared] + entry[1].decode("latin-1"))
            shared = sum((byte & 0x1F) << 5 * n for n, byte in enumerate(entry[2]))
            self._at = entry.end()
        self._types: list[_Type] = []
        for _ in range(self._section(b"TYP", 1)):
            self._types.append(self._declared_type())

    def _section(self, tag: bytes, counts: int) -> int:
        start = self._data.find(tag + bytes(5), self._at) + 8
        self._at = start + 4 * counts
        first = self._data[start : start + 4]
        return int.from_bytes(first, "little" if self._data[12] == 1 else "big")

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def _number(self, signed: bool = False) -> int:
        number = shift = 0
        while True:
            byte = self._byte()
            number, shift = number | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return number - (1 << shift) if signed and byte & 0x40 else number

    def _name(self) -> str:
        return self._strings[self._number()]

    def _type(self) -> _Type:
        return self._types[self._number() - 1]

    def _value(self, kind: int) -> int:
        if kind == _REAL:
            self._at += 8
            return 0
        return self._byte() if kind in _ENUMS else self._number(signed=True)

    def _range(self) -> tuple[Bounds, int]:
        """Its ends and its length."""
        kind = self._byte()
        left, right = self._value(kind & ~_DOWNTO), self._value(kind & ~_DOWNTO)
        return (left, right), max(0, (left - right if kind & _DOWNTO else right - left) + 1)

    def _declared_type(self) -> _Type:
        kind, _ = self._byte(), self._name()
        if kind in _ENUMS or (kind in _PHYSICALS and self._data[11]):
            for _literal in range(self._number() * (1 if kind in _ENUMS else 2)):
                self._number()
        elif kind == _ARRAY:
            element, indices = self._type(), [self._type() for _ in range(self._number())]
            return _Type(kind, None, element, len(indices))
        elif kind == _RECORD:
            return _record({self._name(): self._type() for _ in range(self._number())})
        elif kind == _SCALAR_SUBTYPE:
            return (self._type(), self._range())[0]
        elif kind in _BOUNDED:
            return self._bounded(self._type())
        elif kind in _UNBOUNDED:
            return self._type()
        elif kind not in (*_INTEGERS, _REAL, *_PHYSICALS):
            raise ValueError(f"it has a type of the unknown kind {kind}")
        return _Type(kind)

    def _bounded(self, base: _Type) -> _Type:
        def complete(inner: _Type) -> _Type:
            return self._bounded(inner) if inner.scalars is None else inner

        if not base.element:
            return _record({name: complete(inner) for name, inner in base.fields.items()})
        ranges = [self._range() for _ in range(base.dimensions)]
        element = complete(base.element)
        scalars = (element.scalars or 0) * math.prod(length for _, length in ranges)
        return replace(base, scalars=scalars, element=element, bounds=ranges[0][0])

    def signals(self) -> Iterator[tuple[str, _Type]]:
        self._section(b"HIE", 3)
        scopes: list[str] = []
        while kind := self._byte():
            if kind == _END_OF_SCOPE:
                del scopes[-1:]
                continue
            name = self._name()
            if kind >= _FIRST_SIGNAL:
                declared = self._type()
                for _ in range(declared.scalars or 0):
                    self._number()
                yield ".".join([*scopes, name]), declared
            elif kind == _FOR_GENERATE:
                scopes.append(f"{name}({self._value(self._type().kind)})")
            elif kind != _PROCESS:
                scopes.append(name)


def bounds(path: Path) -> dict[str, Bounds]:
    with layout.mapped(path) as data:
        signals = _Header(data).signals()
        return dict(each for name, declared in signals for each in declared.ranges(name))


def idle_tail(path: Path) -> int:
    """How long it runs on after its last event."""
    with layout.mapped(path) as data:
        stop = data.rfind(b"\x7fECY\0")
        idle = 0
        while stop > 0 and (step := _IDLE_STEP.search(data[max(0, stop - 14) : stop])):
            idle += next(layout.varints(step[1]))
            stop -= len(step[0]) - 1
        return idle
