"""Hierarchical names, as netlists and waveforms spell them."""

import re
from typing import NamedTuple

MOST_STEPS = 100

_STEP = re.compile(r"([/.:|]*)((?:[^/.:|\[(]|\[[^\]]*\]?|\([^)]*\)?)+)")
_FIELD = re.compile(r"\[([A-Za-z_]\w*?)(?:_n_0_)?\]")
_STATE_MACHINE = re.compile(r"^FSM_(?:onehot|sequential|gray|johnson|user)_")
_LOGIC = re.compile(
    r"(?:_i_\d+|_(?:IBUF|OBUF|IOBUF|BUFG)[A-Z]*|\d*_carry|_rep(?:lica|N)?|_inv|_lopt|__\d+)(?:_\w*)?$"
)
_REGISTER = re.compile(
    r"(.+)_reg(?:_+(?:\d+|r\d*|n|i|[cCP]|LDC|[bu]ram|mux|sel|pos|srl\d+|psdsp|[bf]ret|retimed))*_?"
)


class Step(NamedTuple):
    text: str
    """As given, with the separator before it."""
    name: str
    fields: tuple[str, ...] = ()
    """Vivado writes a record's fields in brackets: `r_reg[state][0]`."""
    tail: str = ""
    """What follows the last bracket: `_i_1` in `count[3]_i_1`."""

    @property
    def may_be_pin(self) -> bool:
        return self.text.startswith("/") and self.name.isupper()


def is_path(name: str) -> bool:
    return not re.fullmatch(r"[\w$]+", name)


def steps(path: str) -> list[Step]:
    found = []
    for step in _STEP.finditer(path.strip(" \t{}\"'").removeprefix("sim:")):
        text = re.sub(r"[\\\s]", "", step[2])
        if name := re.split(r"[\[(]", text)[0]:
            tail = text.rpartition("]")[2] if "]" in text else ""
            found.append(Step(step[0], name, tuple(_FIELD.findall(text)), tail))
    return found


def spelled(some: list[Step]) -> str:
    return "".join(step.text for step in some).lstrip("/.:|")


def register_of(step: Step) -> str:
    """The signal whose flip-flop, latch or memory Vivado would give this name, or nothing."""
    name = _LOGIC.sub("", _STATE_MACHINE.sub("", step.name))
    found = _REGISTER.fullmatch(name)
    return found[1] if found else ""


def is_logic(step: Step) -> bool:
    """A LUT is named after the signal that it computes, with no `_reg` added."""
    return "_i_" in step.tail or bool(re.search(r"_i_\d", step.name))


def source_names(step: Step) -> list[str]:
    """What the RTL may call a netlist's cell or net, from the least changed spelling on."""
    name = _STATE_MACHINE.sub("", step.name)
    stems = [step.name, name, _LOGIC.sub("", name), register_of(step)]
    return list(dict.fromkeys(filter(None, stems)))


def result_of(step: Step) -> list[str]:
    """Vivado calls a multiplier or another operator after its result, and adds a digit."""
    found = re.fullmatch(r"(.*\D)\d", _LOGIC.sub("", step.name))
    return [found[1]] if found else []
