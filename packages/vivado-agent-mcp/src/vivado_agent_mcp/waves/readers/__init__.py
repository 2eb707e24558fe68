"""The small interface that every query is written against, and the formats behind it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property

from vivado_agent_mcp.waves.signals import Signal
from vivado_agent_mcp.waves.trace import Trace, Window


class Reader(ABC):
    format: str
    signals: list[Signal]
    tick: Fraction | None
    """In seconds; None if the dump does not say."""
    truncated = False
    omits = ""
    """What its writer is known to leave out, as advice for a name that is not there."""
    seeks = False
    """Whether reading a window is cheaper than reading it all."""

    @cached_property
    @abstractmethod
    def end(self) -> int:
        """The last time stamp, even if nothing changes there."""

    @abstractmethod
    def read(self, signals: Sequence[Signal], window: Window | None) -> Iterable[Trace]:
        """A trace for each signal that covers the window and the tick before it, or more."""

    @cached_property
    def pauses(self) -> list[int]:
        """When dumping was switched off, which writes an X that the design never had."""
        return []

    def bounds(self, signal: Signal) -> tuple[int, int] | None:
        """The declared left and right index, where the format gives them."""
        return None
