"""Times as people write them, and the ticks that dumps count in. All arithmetic is exact."""

import re
from dataclasses import dataclass
from fractions import Fraction

from vivado_agent_mcp.waves.errors import WaveError

UNITS = {unit: Fraction(1, 1000**n) for n, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs"])}
_SPELLINGS = UNITS | {"sec": UNITS["s"], "µs": UNITS["us"], "μs": UNITS["us"]}
_TIME = re.compile(r"((?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[-+]?\d{1,2})?)\s*([a-zµμ]*)", re.ASCII)


def seconds(text: str, tick: Fraction | None = None) -> Fraction:
    """`120ns`, `1.5 us`, `0` or, given the length of one, `60000 ticks`."""
    units = _SPELLINGS | ({"tick": tick, "ticks": tick} if tick else {})
    if found := _TIME.fullmatch(text.strip().lower().replace("_", "")):
        number, unit = Fraction(found[1]), found[2]
        if unit in units:
            return number * units[unit]
        if not number and not unit:
            return number
    ticks = f" or ticks, which are {written(tick)} each here" if tick else ""
    raise WaveError(
        "INVALID_TIME",
        f"{text[:60]!r} is not a time. Write a number and a unit, such as '120ns'. "
        f"The units are s, ms, us, ns, ps, fs{ticks}.",
    )


def written(time: Fraction, coarsest: Fraction = UNITS["ns"]) -> str:
    """A whole number of the largest unit, up to `coarsest`, that loses nothing."""
    for unit, size in UNITS.items():
        count, rest = divmod(time.numerator * size.denominator, time.denominator)
        if not rest and size <= coarsest:
            return f"{count}{unit}"
    return f"{float(time / UNITS['fs'])}fs"


@dataclass(frozen=True)
class Timescale:
    tick: Fraction
    """In seconds."""

    def __str__(self) -> str:
        return written(self.tick, UNITS["s"])

    def ticks(self, text: str) -> Fraction:
        return seconds(text, self.tick) / self.tick

    def show(self, ticks: int) -> str:
        # Nanoseconds wherever they will do, so that a list of times reads as one column.
        return written(int(ticks) * self.tick, max(self.tick, UNITS["ns"]))
