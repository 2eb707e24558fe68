"""Evaluating a parsed condition at many times at once, with Verilog's rules for X."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vivado_agent_mcp.waves.condition import Apply, Literal, Name, Node, invalid
from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.signals import from_bits
from vivado_agent_mcp.waves.trace import Column, Mask, Times, Trace

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_LONGEST_SHIFT = 4096
_MOST_STEPS = 5000


class Sampled(NamedTuple):
    numbers: Column
    known: Mask
    width: int | None = None

    @property
    def true(self) -> Mask:
        mask: Mask = self.known & (self.numbers != 0)
        return mask

    @property
    def false(self) -> Mask:
        mask: Mask = self.known & (self.numbers == 0)
        return mask


def _truth(true: Column, known: Mask | None = None) -> Sampled:
    return Sampled(true.astype(np.int64), np.ones(len(true), bool) if known is None else known, 1)


def _held(trace: Trace, times: Times, *columns: Column) -> list[Column]:
    """Each of the trace's columns at the given times, then whether it had a value by then."""
    at = trace.times.searchsorted(times, "right") - 1
    if not len(trace):
        return [*(np.zeros(len(times), column.dtype) for column in columns), at >= 0]
    return [*(column[at] for column in columns), at >= 0]


def _signed(value: Sampled) -> Sampled:
    if not value.width:
        return value
    sign = 1 << (value.width - 1)
    return value._replace(numbers=((value.numbers & (2 * sign - 1)) ^ sign) - sign)


class Condition:
    """A condition whose names are bound to traces."""

    def __init__(self, tree: Node, load: Callable[[str], Trace]) -> None:
        self.traces: dict[str, Trace] = {}
        self.looks_back = 0
        """How many samples into the past it can reach."""
        self._load = load
        self._tree = self._bind(tree)

    def _bind(self, node: Node) -> Node:
        match node:
            case Name(text):
                self.traces[text] = self._load(text)
            case Apply("==" | "!=" | "===" | "!==" as test, (left, right)):
                return Apply(test, self._bind_sides(left, right))
            case Apply(function, operands):
                self.looks_back += function in ("rose", "fell", "changed", "stable", "past")
                return Apply(function, tuple(map(self._bind, operands)))
        return node

    def _bind_sides(self, left: Node, right: Node) -> tuple[Node, Node]:
        """Signal first, and the other side as a value of its type where it can be one."""
        if isinstance(left, Literal):
            left, right = right, left
        subject = self._bind(left)
        while isinstance(subject, Apply) and subject.operator == "past":
            subject = subject.operands[0]
        if isinstance(subject, Name) and not isinstance(right, Apply):
            return left, self._value_for(self.traces[subject.text], right)
        return self._bind(left), self._bind(right)

    def _value_for(self, trace: Trace, node: Name | Literal) -> Node:
        signal = trace.signal
        word = node.text if isinstance(node, Name) else node.value
        if not isinstance(word, str):
            return node
        values: dict[str, Any] = {label: code for code, label in (signal.labels or {}).items()}
        if signal.kind == "string":
            values = {value: value for value in trace.values}
        elif signal.width == 1 and not values:
            values = {"false": 0, "true": 1} if word.lower() in ("false", "true") else {}
        for fold in (str, str.lower):
            for label, value in values.items():
                if fold(label.strip("'")) == fold(word):
                    return Literal(value)
        if isinstance(node, Literal):
            if signal.width and word and not word.lower().strip("01xzuwlh-"):
                return Literal(from_bits(word, signal.width))
            if signal.kind == "string":
                return node
        try:
            return self._bind(Name(word))
        except WaveError as error:
            if error.code != "UNKNOWN_SIGNAL":
                raise
            if signal.width and word.lower() in ("x", "z", "u"):
                return Literal(from_bits(word, signal.width))
            hint = f"are {', '.join(list(values)[:20])}" if values else "have no names in this dump"
            message = f"{error} The values of {signal.name} {hint}."
            raise WaveError(error.code, message, error.evidence) from None

    def sample(self, times: Times, earlier: Callable[[Times], Times]) -> Sampled:
        """Its value at each time. `earlier` gives the sample before each, for `rose` and kin."""
        self._earlier, self._steps = earlier, 0
        try:
            return self._value(self._tree, times)
        except (TypeError, ValueError, OverflowError):
            raise invalid("The condition does sums on text, or bit logic on a real.") from None

    def _value(self, node: Node, times: Times) -> Sampled:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise invalid("The condition nests too many functions that look back.")
        match node:
            case Name(text):
                trace = self.traces[text]
                numbers, known, begun = _held(trace, times, *trace.numbers)
                value = Sampled(numbers, known & begun, trace.signal.width)
                return _signed(value) if trace.signal.signed else value
            case Literal(str(text)):
                if not text or text.strip("01"):
                    raise invalid(f"{text!r} can only be compared with a signal, by == or !=.")
                return self._value(Literal(int(text, 2)), times)
            case Literal(number):
                small = isinstance(number, int) and abs(number) < 1 << 48
                column = np.full(len(times), number, np.int64 if small else object)
                return Sampled(column, np.ones(len(times), bool))
            case Apply(function, (operand,)):
                return self._unary(function, operand, times)
            case Apply("==" | "!=" | "===" | "!==" as test, (left, right)):
                equal = self._equal(left, right, times, exact=len(test) == 3)
                return equal if test[0] == "=" else _truth(equal.false, equal.known)
        assert isinstance(node, Apply)
        return _binary(node.operator, *(self._value(side, times) for side in node.operands))

    def _unary(self, function: str, operand: Node, times: Times) -> Sampled:
        if function == "past":
            return self._value(operand, self._earlier(times))
        now = self._value(operand, times)
        match function:
            case "!":
                return _truth(now.false, now.known)
            case "~":
                mask = (1 << now.width) - 1 if now.width else -1
                return now._replace(numbers=~now.numbers & mask)
            case "-":
                return now._replace(numbers=-now.numbers)
            case "signed":
                return _signed(now)
            case "isunknown":
                return _truth(~now.known)
        earlier = self._earlier(times)
        before = self._value(operand, earlier)
        if function in ("rose", "fell"):
            return _truth(
                now.true & before.false if function == "rose" else now.false & before.true
            )
        changed = ((now.numbers != before.numbers) | (now.known != before.known)) & (earlier >= 0)
        return _truth(changed if function == "changed" else ~changed)

    def _equal(self, left: Node, right: Node, times: Times, exact: bool) -> Sampled:
        match left, right:
            case Name(text), Literal(str(state)):  # text, or bits with X: compared as written
                trace = self.traces[text]
                same, begun = _held(trace, times, trace.values == state)
                return _truth(same, begun)
        a, b = self._value(left, times), self._value(right, times)
        same = a.numbers == b.numbers
        if a.width and not b.width and b.numbers.dtype == np.int64:
            # -1 and 0xff are the same eight bits.
            span = 1 << a.width
            same |= (
                (abs(a.numbers - b.numbers) == span)
                & (b.numbers >= -span // 2)
                & (b.numbers < span)
            )
        if exact:
            return _truth(np.where(a.known & b.known, same, a.known == b.known))
        return _truth(same, a.known & b.known)


def _binary(symbol: str, a: Sampled, b: Sampled) -> Sampled:
    known = a.known & b.known
    one_bit = a.width == b.width == 1
    if symbol == "&&" or (symbol == "&" and one_bit):
        return _truth(a.true & b.true, known | a.false | b.false)
    if symbol == "||" or (symbol == "|" and one_bit):
        return _truth(a.true | b.true, known | a.true | b.true)
    if symbol in _COMPARISONS:
        return _truth(_COMPARISONS[symbol](a.numbers, b.numbers), known)
    left, right = a.numbers, b.numbers
    if symbol in ("<<", ">>"):
        left, right = left.astype(object), right.clip(0, _LONGEST_SHIFT).astype(object)
    # Sums and shifts do not wrap, as in Verilog beside an unsized number.
    width = max(a.width or 0, b.width or 0) if symbol in "&|^" else 0
    return Sampled(_ARITHMETIC[symbol](left, right), known, width or None)
