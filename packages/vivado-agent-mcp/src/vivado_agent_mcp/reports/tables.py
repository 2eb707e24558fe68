"""The two kinds of table in Vivado's reports."""

import math
import re
from collections.abc import Iterator

Row = dict[str, str]


def number(cell: str) -> float | None:
    """None for `NA`, `inf`, a blank or anything else that is not a figure."""
    try:
        value = float(cell)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def boxed(report: str) -> Iterator[list[Row]]:
    """Each `+---+` table that has a heading row and is closed."""
    for box in re.finditer(r"^\+[-+]+\n(\|.*)\n\+[-+]+\n((?:\|.*\n)*)\+[-+]+$", report, re.M):
        heading = _cells(box[1])
        yield [dict(zip(heading, _cells(row), strict=False)) for row in box[2].splitlines()]


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().strip("|").split("|")]


def spaced(line: str) -> list[str]:
    """The cells of a row whose columns are two or more spaces apart."""
    return re.split(r"\s{2,}", line.strip())
