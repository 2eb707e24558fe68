"""The constant expressions that set a port's width."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import cache

_OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Pow: lambda base, exponent: int(base ** min(exponent, 64)),
    ast.LShift: lambda value, places: value << min(places, 64),
}
_LONGEST, _DEEPEST = 200, 8
_SIZED = re.compile(r"\d*'[sS]?([dDhHbB])([0-9a-fA-F_]+)")


def evaluate(expression: str, constants: Mapping[str, str]) -> int | None:
    """None for anything but integer arithmetic over known constants, named in lower case."""

    @cache
    def written(words: str, depth: int) -> int:
        plain = _SIZED.sub(_decimal, words).replace("$", "")
        if len(plain) > _LONGEST or depth > _DEEPEST:
            raise ValueError(words)
        return value(ast.parse(" ".join(plain.lower().split()), mode="eval").body, depth)

    def value(node: ast.AST, depth: int) -> int:
        match node:
            case ast.Constant(value=int() as number):
                return number
            case ast.Name(id=name):
                return written(constants[name], depth + 1)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand, depth)
            case ast.BinOp(left=left, op=op, right=right):
                result = _OPERATORS[type(op)](value(left, depth), value(right, depth))
                if abs(result) < 1 << 64:
                    return result
            case ast.Call(func=ast.Name(id="clog2"), args=[argument]):
                return (value(argument, depth) - 1).bit_length()
        raise ValueError(node)

    try:
        return written(expression, 0)
    except (ValueError, KeyError, SyntaxError, ZeroDivisionError, RecursionError):
        return None


def _decimal(literal: re.Match[str]) -> str:
    return str(int(literal[2], {"d": 10, "h": 16, "b": 2}[literal[1].lower()]))
