"""`report_timing_summary`: the design's slack, its clocks, and what is not constrained."""

import re
from dataclasses import dataclass

from vivado_agent_mcp.reports.tables import aligned, number, spaced

_SECTION = re.compile(r"\n\| ([A-Z][A-Za-z ]+?) *\n\| -+\n-+")
_CHECKING = re.compile(r"^\d+\. checking (\w+).*\n-+$", re.MULTILINE)
_GAP = re.compile(r"^ *There (?:are|is) (\d{1,12}) (.*)", re.MULTILINE)
_CLOCK = re.compile(r"^( *)(\S+)\s+\{[^}\n]*\} +([\d.]+) +[\d.]+", re.MULTILINE)
_VERDICT = re.compile(r"constraints are (not )?met\.|no user specified timing constraints\.")
_FIGURES = ("WNS", "TNS", "WHS", "THS", "WPWS")
_NEEDED = {"no_clock", "unconstrained_internal_endpoints", "loops"}


@dataclass(frozen=True)
class Slack:
    worst: float | None
    total: float | None
    failing: int
    endpoints: int | None


@dataclass(frozen=True)
class Clock:
    name: str
    period: float | None
    generated: bool


@dataclass(frozen=True)
class Gap:
    """One line of `check_timing` with a count above zero."""

    check: str
    count: int
    text: str


@dataclass(frozen=True)
class Summary:
    setup: Slack
    hold: Slack
    pulse_width: Slack
    met: bool
    """False only where Vivado says that the constraints are not met."""
    clocks: list[Clock]
    gaps: list[Gap]


@dataclass(frozen=True)
class Domain:
    """The paths within one clock, or between two."""

    from_clock: str
    to_clock: str
    group: str
    wns: float | None
    tns: float | None
    whs: float | None
    ths: float | None
    wpws: float | None
    failing: int


def sections(report: str) -> dict[str, str]:
    """Each titled part but the last of the details, which run to megabytes."""
    parts = _SECTION.split(report.partition("\n| Timing Details")[0])
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def parse(report: str) -> Summary | None:
    parts = sections(report)
    figures = parts.get("Design Timing Summary", "")
    verdict = _VERDICT.search(figures)
    checks = _CHECKING.split(report.partition("| Design Timing Summary")[0])
    bodies = dict(zip(checks[1::2], checks[2::2], strict=True))
    if not verdict or not {"Clock Summary", "Intra Clock Table"} <= parts.keys():
        return None
    if not all(_GAP.search(bodies.get(check, "")) for check in _NEEDED):
        return None

    lines = [spaced(line) for line in figures.splitlines() if line.strip()]
    if len(lines) < 3 or len(lines[0]) != len(lines[2]):
        return None
    cells = dict(zip(lines[0], lines[2], strict=True))
    setup, hold, pulse_width = (_slack(cells, kind) for kind in ("NS", "HS", "PWS"))
    if not (setup and hold and pulse_width):
        return None
    clocks = _CLOCK.findall(parts["Clock Summary"])
    return Summary(
        setup,
        hold,
        pulse_width,
        met=not verdict[1],
        clocks=[Clock(name, number(period), bool(indent)) for indent, name, period in clocks],
        gaps=[
            Gap(check, int(count), words.strip())
            for check, body in bodies.items()
            for count, words in _GAP.findall(body)
            if int(count)
        ],
    )


def headline(summary: Summary | None) -> dict[str, float | None]:
    names = [name.lower() for name in _FIGURES]
    if not summary:
        return dict.fromkeys(names)
    setup, hold = summary.setup, summary.hold
    figures = (setup.worst, setup.total, hold.worst, hold.total, summary.pulse_width.worst)
    return dict(zip(names, figures, strict=True))


def by_clock(report: str) -> list[Domain]:
    parts = sections(report)
    tables = {"Intra Clock Table": 1, "Inter Clock Table": 2, "Other Path Groups Table": 3}
    return [
        Domain(
            from_clock=row.get("From Clock") or row.get("Clock", ""),
            to_clock=row.get("To Clock") or row.get("Clock", ""),
            group=row.get("Path Group", ""),
            **{name.lower(): number(row.get(f"{name}(ns)", "")) for name in _FIGURES},
            failing=int(sum(number(it) or 0 for name, it in row.items() if "Failing" in name)),
        )
        for title, name_columns in tables.items()
        for row in aligned(parts.get(title, "").rstrip("-\n"), name_columns)
    ]


def _slack(cells: dict[str, str], kind: str) -> Slack | None:
    columns = (f"W{kind}(ns)", f"T{kind}(ns)", f"T{kind} Failing Endpoints")
    written = [cells.get(column, "") for column in (*columns, f"T{kind} Total Endpoints")]
    if any(number(cell) is None and cell not in ("NA", "inf") for cell in written):
        return None
    worst, total, failing, endpoints = map(number, written)
    return Slack(worst, total, int(failing or 0), None if endpoints is None else int(endpoints))
