"""Telling timing constraints from physical ones in the text of an XDC file."""

import re

_EXCEPTIONS = (
    "create_clock|create_generated_clock|set_false_path|set_multicycle_path|set_max_delay"
    "|set_min_delay|set_clock_groups|set_bus_skew|set_disable_timing|set_case_analysis"
    "|set_clock_uncertainty|create_waiver"
)
_EXCEPTION = re.compile(rf"\b(?:{_EXCEPTIONS})\b")
_TIMING = re.compile(rf"\b(?:{_EXCEPTIONS}|set_input_delay|set_output_delay|set_clock_latency)\b")


def is_timing(words: str) -> bool:
    return bool(_TIMING.search(words))


def statement(lines: list[str], line: int) -> str:
    """The whole command at a line, with its continuations and the body of an `if` or a loop."""
    start = line - 1
    while 0 < start < len(lines) and lines[start - 1].rstrip().endswith("\\"):
        start -= 1
    taken, depth = [], 0
    for part in lines[max(start, 0) :] if line else []:
        taken.append("" if part.lstrip().startswith("#") else part.partition(";#")[0])
        depth += taken[-1].count("{") - taken[-1].count("}")
        if depth <= 0 and not part.rstrip().endswith("\\"):
            break
    return "\n".join(["", *taken])


def exceptions(xdc: str) -> set[str]:
    """The commands that define a clock or loosen timing, however they are laid out."""
    commands = (" ".join(line.split()) for line in xdc.replace("\\\n", " ").splitlines())
    return {it for it in commands if not it.startswith("#") and _EXCEPTION.search(it)}
