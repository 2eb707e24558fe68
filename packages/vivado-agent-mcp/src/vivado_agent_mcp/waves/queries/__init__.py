"""The questions. Each takes open dumps and plain arguments, and returns an `Answer`."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

Answer = dict[str, Any]
"""Evidence, with its one-sentence `summary`."""

_USUAL_LIMIT = 50
_USUAL_BYTES = 5500
_MOST_BYTES = 2_000_000


def page(field: str, rows: Iterable[Any], total: int, offset: int, limit: int) -> Answer:
    """Up to `limit` of `rows`, which start at `offset`; fewer if they are unusually long."""
    room = _USUAL_BYTES if limit <= _USUAL_LIMIT else _MOST_BYTES
    kept: list[Any] = []
    for row in islice(rows, limit):
        room -= len(json.dumps(row))
        if room < 0 and kept:
            break
        kept.append(row)
    more = {"next_offset": offset + len(kept)} if kept and offset + len(kept) < total else {}
    return {field: kept, "total": total} | more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
