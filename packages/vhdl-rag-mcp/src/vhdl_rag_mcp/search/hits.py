"""From scored passages to a few varied hits, each showing its best lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from fpga_mcp_core import text
from vhdl_rag_mcp.index.records import Passage
from vhdl_rag_mcp.search.candidates import Candidates, Numbers, lines_of
from vhdl_rag_mcp.search.ranking import declaration

MOST_LINES = 60
BYTES_PER_HIT = 880
_LONGEST_SNIPPET = 3000
_GAP = 16  # Lines between two matches that still read as one place.


@dataclass
class Hit:
    repository: str
    path: str
    start_line: int
    end_line: int
    commit: str | None
    uncommitted: bool
    category: str
    language: str
    kind: str
    name: str
    breadcrumb: str
    page: int | None
    symbols: list[str]
    score: float
    also_in: list[str]
    snippet: str


@dataclass
class Pick:
    """A passage with the neighbours that joined it, and then the lines of them to show."""

    passage: Passage
    score: float
    start: int
    end: int
    also_in: list[str] = field(default_factory=list)

    def snippet(self) -> str:
        lines = lines_of(self.passage.document, self.start, self.end)
        return text.clip(b"\n".join(lines).decode(), _LONGEST_SNIPPET)


def choose(found: Candidates, scores: Numbers, limit: int, symbols: Sequence[str]) -> list[Pick]:
    """`found.passages` are in order of path and line, which therefore breaks ties."""
    picks: list[Pick] = []
    by_text: dict[bytes, list[Pick]] = {}
    for row in np.argsort(-scores.round(4), kind="stable").tolist():
        if len(picks) == limit:
            break
        passage = found.passages[row]
        document = passage.document
        body = lines_of(document, passage.start_line, passage.end_line)
        twins = by_text.setdefault(b" ".join(b" ".join(body).split()), [])
        # One copy from another repository is shown, since its standing there may differ.
        if len(twins) > 1 or (
            twins and twins[0].passage.document.repository == document.repository
        ):
            twins[0].also_in.append(f"{document.repository}:{document.path}:{passage.start_line}")
        elif near := next((pick for pick in picks if _adjoins(pick, passage)), None):
            near.start = min(near.start, passage.start_line)
            near.end = max(near.end, passage.end_line)
        else:
            picks.append(Pick(passage, float(scores[row]), passage.start_line, passage.end_line))
            twins.append(picks[-1])
    for pick, room in zip(picks, _shares(picks), strict=True):
        _fit(pick, room, found, symbols)
    return picks


def _adjoins(pick: Pick, passage: Passage) -> bool:
    start, end = passage.start_line, passage.end_line
    return (
        pick.passage.document is passage.document
        and start - _GAP <= pick.end
        and pick.start <= end + _GAP
        and max(end, pick.end) - min(start, pick.start) < MOST_LINES
    )


def _shares(picks: list[Pick]) -> list[float]:
    """Better hits get more bytes, and what a short one leaves goes to the others."""
    wants = [
        sum(map(len, lines_of(p.passage.document, p.start, p.end))) + p.end - p.start + 1
        for p in picks
    ]
    claims = [(rank + 2) ** -0.5 for rank in range(len(picks))]
    room, unmet = float(BYTES_PER_HIT * max(5, len(picks))), sum(claims)
    shares = [0.0] * len(picks)
    for rank in sorted(range(len(picks)), key=lambda rank: wants[rank] / claims[rank]):
        shares[rank] = min(wants[rank], room * claims[rank] / unmet)
        room, unmet = room - shares[rank], unmet - claims[rank]
    return shares


def _fit(pick: Pick, room: float, found: Candidates, symbols: Sequence[str]) -> None:
    """Narrow the pick to the run of lines within `room` that meets most of the query."""
    lines = lines_of(pick.passage.document, pick.start, pick.end)
    offsets = np.array([0, *accumulate(len(line) + 1 for line in lines)])
    if offsets[-1] <= room and len(lines) <= MOST_LINES:
        return
    starts = np.arange(len(lines))
    ends = offsets.searchsorted(offsets[:-1] + room, "right") - 1
    ends = ends.clip(starts + 1, starts + MOST_LINES)
    running = np.vstack([0 * found.rarities, found.by_line(lines).cumsum(axis=0)])
    merit = np.sqrt((running[ends] - running[starts]).round(6) * found.rarities).sum(axis=1)
    if line := declaration(found.query, pick.passage).line:
        at = line - pick.start
        merit += 1000 * ((starts <= at) & (at < ends)) + 100 * (at - starts <= 8)
    if symbols:
        use = re.compile(rf"(?i)(?<!\w)({'|'.join(map(re.escape, symbols))})(?!\w)".encode())
        uses = np.cumsum([0, *(bool(use.search(line)) for line in lines)])
        merit += 2000 * (uses[ends] > uses[starts])
    # Of equally good runs the middle one, which has context on both sides.
    (best,) = np.nonzero(merit.round(4) == merit.round(4).max())
    best = best[: max(1, int((ends[best] < len(lines)).sum()) + 1)]
    first = int(best[(len(best) - 1) // 2])
    filled = [n for n in range(first, ends[first]) if lines[n].strip()] or [first]
    pick.start, pick.end = pick.start + filled[0], pick.start + filled[-1]
