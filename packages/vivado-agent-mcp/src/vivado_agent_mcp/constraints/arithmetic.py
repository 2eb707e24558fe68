"""The constant expressions that set a port's width."""

import ast
import operator
import re
from collections.abc import Callable, Mapping

_OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Pow: lambda base, exponent: int(base ** min(exponent, 64)),
    ast.LShift: lambda value, places: value << min(places, 64),
}
_SIZED = re.compile(r"\d*'[sS]?([dDhHbB])([0-9a-fA-F_]+)")


def evaluate(expression: str, constants: Mapping[str, str], depth: int = 0) -> int | None:
    """None for anything but integer arithmetic over known constants, named in lower case."""

    def value(node: ast.AST) -> int:
        match node:
            case ast.Constant(value=int() as number):
                return number
            case ast.Name(id=name) if depth < 8:
                if (known := evaluate(constants[name], constants, depth + 1)) is not None:
                    return known
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                if abs(result := _OPERATORS[type(op)](value(left), value(right))) < 1 << 64:
                    return result
            case ast.Call(func=ast.Name(id="clog2"), args=[argument]):
                return (value(argument) - 1).bit_length()
        raise ValueError(node)

    try:
        plain = _SIZED.sub(_decimal, expression[:200]).replace("$", "")
        return value(ast.parse(" ".join(plain.lower().split()), mode="eval").body)
    except (ValueError, KeyError, SyntaxError, ZeroDivisionError):
        return None


def _decimal(literal: re.Match[str]) -> str:
    return str(int(literal[2], {"d": 10, "h": 16, "b": 2}[literal[1].lower()]))
