"""Finding signals by their names as people type them."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.signals import Signal

_ROUND_INDEX = re.compile(r"\((-?\d+(?::-?\d+)?)\)")
_DIRECTION = re.compile(r"\s+(?:down)?to\s+", re.IGNORECASE)
SELECT = re.compile(r"(.+)\[(-?\d{1,9})(?::(-?\d{1,9}))?\]")


def dotted(name: str) -> str:
    """`/tb/gen(1)/q(3 downto 0)` as `tb.gen[1].q[3:0]`."""
    if name.startswith(":"):  # VHDL's 'path_name
        name = name.replace(":", ".")
    if " " in name:
        name = _DIRECTION.sub(":", name).replace(" ", "")
    if "(" in name:
        name = _ROUND_INDEX.sub(r"[\1]", name)
    return name.replace("/", ".").replace("\\", "").replace(".[", "[").strip(".")


def _leaf(path: str) -> str:
    return path.rpartition(".")[2].lower()


def depth(signal: Signal) -> int:
    return signal.name.count(".")


class Index:
    def __init__(self, signals: Iterable[Signal], place: str, omits: str = "") -> None:
        self.place, self._omits = place, omits
        self.named: dict[str, Signal] = {}
        for signal in signals:
            self.named.setdefault(signal.name, signal)

    @cached_property
    def _paths(self) -> list[tuple[str, Signal]]:
        return [(dotted(name).lower(), signal) for name, signal in self.named.items()]

    @cached_property
    def _by_leaf(self) -> dict[str, list[Signal]]:
        groups = defaultdict(list)
        for path, signal in self._paths:
            groups[_leaf(path)].append(signal)
        return dict(groups)

    @cached_property
    def nets(self) -> dict[str, list[Signal]]:
        """All the names of each net, by its key."""
        groups = defaultdict(list)
        for signal in self.named.values():
            groups[signal.key].append(signal)
        return dict(groups)

    def candidates(self, name: str) -> list[Signal]:
        """The signals that fit best: a whole path beats a suffix, and the same case any other."""
        if name in self.named:
            return [self.named[name]]
        wanted = f".{dotted(name)}"
        paths = [(f".{dotted(s.name)}", s) for s in self._by_leaf.get(_leaf(wanted), [])]
        for fits in (str.__eq__, str.endswith):
            for fold in (str, str.lower):
                if found := [s for path, s in paths if fits(fold(path), fold(wanted))]:
                    return found
        return []

    def find(self, name: str, scope: str = "") -> Signal | None:
        found = (scope and self.candidates(f"{scope}.{name}")) or self.candidates(name)
        if len({signal.key for signal in found}) > 1:
            names = [signal.name for signal in sorted(found, key=depth)[:8]]
            raise WaveError(
                "AMBIGUOUS_SIGNAL",
                f"{name!r} fits {len(found)} signals in {self.place}, such as "
                f"{', '.join(names)}. Give more of the path.",
                {"nearest": names},
            )
        return min(found, key=depth, default=None)

    def unknown(self, name: str) -> WaveError:
        from fpga_mcp_core import names

        path = dotted(name).lower()
        inside = [s.name for s in self.matching("", path)] if path else []
        near = inside[:5] or [
            real
            for leaf in names.nearest(_leaf(path), self._by_leaf, 3)
            for real in self._closest(path, self._by_leaf[leaf])
        ]
        offer = "It holds" if inside else "Nearest:"
        advice = f"{offer} {names.listed(near)}." if near else "Use list_signals to see them."
        message = f"No signal {name[:200]!r} in {self.place}. {advice} {self._omits}".strip()
        return WaveError("UNKNOWN_SIGNAL", message, {"nearest": near})

    @staticmethod
    def _closest(path: str, signals: Sequence[Signal]) -> list[str]:
        steps = set(path.split("."))
        names = [signal.name for signal in signals]
        return sorted(names, key=lambda name: len(steps ^ set(name.lower().split("."))))[:2]

    def matching(self, pattern: str = "", scope: str = "") -> list[Signal]:
        """By glob, or by part of the path, among the signals anywhere below `scope`."""
        if not pattern and not scope:
            return list(self.named.values())
        paths = self._paths
        if scope:
            below = re.compile(rf"(?:^|\.){re.escape(dotted(scope).lower())}[.\[]").search
            paths = [(path, signal) for path, signal in paths if below(path)]
        wanted = dotted(pattern).lower()
        if "*" in wanted or "?" in wanted:
            # Brackets are indices here, not sets of characters.
            globs = (fnmatch.translate(lead + wanted.replace("[", "[[]")) for lead in ("", "*."))
            fits = re.compile("|".join(globs)).match
            return [signal for path, signal in paths if fits(path)]
        return [signal for path, signal in paths if wanted in path]
