"""Parsing a condition over signals, in Verilog's or VHDL's spelling. Nothing is ever executed."""

import re
from dataclasses import dataclass

from vivado_agent_mcp.waves.errors import WaveError

_MOST_TOKENS = 400
_DEEPEST = 40

_LEVELS = [["||"], ["&&"], ["|"], ["^"], ["&"], ["==", "!="], ["<", "<=", ">", ">="], ["<<", ">>"]]
_BINDING = {op: level for level, ops in enumerate([*_LEVELS, ["+", "-"]], 1) for op in ops}
_SYNONYMS = {"and": "&&", "or": "||", "xor": "^", "not": "!", "=": "==", "/=": "!="}
_CASE_EQUALITY = {"===": "==", "!==": "!="}
FUNCTIONS = ("rose", "fell", "changed", "stable", "past", "isunknown", "signed")

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<based>(?P<size>\d{0,4})'s?(?P<base>[bodh])(?P<digits>[0-9a-fxz_]+))
    | (?P<hex>x"[0-9a-f_]+")
    | (?P<quoted>"[^"]*"|'[^']')
    | (?P<number>0x[0-9a-f_]+|0b[01_]+|\d[\d_]*(?:\.\d+)?(?:e[-+]?\d{1,3})?)(?!\w)
    | `(?P<escaped>[^`]+)`
    | (?P<operator>[=!]==|[=!<>/]=|&&|\|\||<<|>>|[-+<>=!~&|^()]|(?:and|or|xor|not)\b(?![./]\w))
    | (?P<name>/?[a-z_$][\w$]*
        (?:[./][\w$]+|\.?\[\s*-?\d+\s*(?::\s*-?\d+\s*)?\]|\(\d+(?:\ (?:down)?to\ \d+)?\))*)
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Literal:
    value: int | float | str
    """A string is quoted text, or bits that are not all 0 and 1."""


@dataclass(frozen=True)
class Apply:
    operator: str
    operands: tuple["Node", ...]


Node = Name | Literal | Apply


def invalid(cause: str) -> WaveError:
    return WaveError(
        "INVALID_CONDITION",
        f"{cause} A condition looks like: valid && !ready, state == IDLE, addr[7:0] >= 0x40, "
        "rose(irq). Put a name with odd characters between backticks.",
    )


def _based(size: str, base: str, digits: str) -> int | str:
    if not set(digits) & {"x", "z"}:
        return int(digits, {"b": 2, "o": 8, "d": 10, "h": 16}[base])
    each = {"o": 3, "h": 4}.get(base, 1)
    bits = "".join(d * each if d in "xz" else f"{int(d, 2**each):0{each}b}" for d in digits)
    return bits[-int(size or 0) :]


def _token(found: re.Match[str]) -> Node | str:
    text = found[0].strip()
    plain = text.lower().replace("_", "")
    if found["operator"]:
        return _SYNONYMS.get(plain, plain)
    if found["name"] or found["escaped"]:
        return Name(text.strip("`"))
    if found["quoted"]:
        return Literal(text[1:-1])
    if found["hex"]:
        return Literal(int(plain[2:-1], 16))
    if found["based"]:
        digits = found["digits"].lower().replace("_", "")
        return Literal(_based(found["size"], found["base"].lower(), digits))
    if plain.startswith(("0x", "0b")):
        return Literal(int(plain, 0))
    return Literal(int(plain) if plain.isdigit() else float(plain))


def _tokens(text: str) -> list[Node | str]:
    tokens: list[Node | str] = []
    at, text = 0, text.rstrip()
    while at < len(text):
        found = _TOKEN.match(text, at)
        try:
            if not found:
                raise ValueError
            tokens.append(_token(found))
        except ValueError:
            raise invalid(f"Cannot read {text[at:].strip()[:30]!r} in the condition.") from None
        if len(tokens) > _MOST_TOKENS:
            raise invalid(f"The condition has more than {_MOST_TOKENS} parts.")
        at = found.end()
    return tokens


def parse(text: str) -> Node:
    pending = _tokens(text)[::-1]

    def expression(weakest: int, depth: int) -> Node:
        left = operand(depth)
        while pending and isinstance(operator := pending[-1], str):
            binding = _BINDING.get(_CASE_EQUALITY.get(operator, operator), 0)
            if binding < weakest:
                break
            pending.pop()
            left = Apply(operator, (left, expression(binding + 1, depth)))
        return left

    def operand(depth: int) -> Node:
        if depth > _DEEPEST:
            raise invalid(f"The condition nests more than {_DEEPEST} deep.")
        if not pending:
            raise invalid("The condition stops where a signal or a number should follow.")
        token = pending.pop()
        if token == "(":
            inner = expression(1, depth + 1)
            if not pending or pending.pop() != ")":
                raise invalid("The condition lacks an operator or a ')'.")
            return inner
        if token in ("!", "~", "-"):
            return Apply(str(token), (operand(depth + 1),))
        if isinstance(token, str):
            raise invalid(f"{token!r} stands where a signal or a number should.")
        if isinstance(token, Name) and pending[-1:] == ["("]:
            function = token.text.lower().lstrip("$")
            function = {"rising_edge": "rose", "falling_edge": "fell"}.get(function, function)
            if function not in FUNCTIONS:
                raise invalid(f"No function {token.text!r}. There are {', '.join(FUNCTIONS)}.")
            return Apply(function, (operand(depth + 1),))
        return token

    tree = expression(1, 0)
    if pending:
        raise invalid("The condition lacks an operator or a '('.")
    return tree
