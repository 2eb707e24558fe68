"""Turning hits into figures, and figures into tables."""

from statistics import fmean
from typing import NamedTuple

LINES_COUNTED = 60


class Place(NamedTuple):
    path: str
    start: int
    end: int


class Outcome(NamedTuple):
    query: dict
    rank: int | None  # Of the first right hit, from 1.
    bytes: int = 0
    confident: bool = True


def rank(query, places):
    answers = [label for label in query["relevant"] if label["grade"] == 2]
    for position, (path, start, end) in enumerate(places[:10], 1):
        end = min(end, start + LINES_COUNTED - 1)
        if any(it["path"] == path and start <= it["end"] and it["start"] <= end for it in answers):
            return position
    return None


def quality(outcomes):
    """success@1, success@5 and MRR@10, over the questions that have an answer."""
    ranks = [outcome.rank or float("inf") for outcome in outcomes if outcome.query["relevant"]]
    return [fmean(r <= 1 for r in ranks), fmean(r <= 5 for r in ranks), fmean(1 / r for r in ranks)]


def table(title, header, rows):
    def cell(value):
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
