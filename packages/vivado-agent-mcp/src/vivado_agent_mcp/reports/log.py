"""A Vivado log as its launches, read in blocks so that size and growth cost little."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from fpga_mcp_core import text
from vivado_agent_mcp.reports.header import parse_date

Severity = Literal["ERROR", "CRITICAL WARNING", "WARNING", "INFO"]

KEPT_PER_ID = 200
KEPT_IDS = 2000
_LINE_BYTES = 4000
_TAIL_BYTES = 16_000

_BITSTREAM = "write_bitstream|write_device_image"
_STEPS = rf"(?:synth|link|init|opt|power_opt|place|phys_opt|route)_design|{_BITSTREAM}".encode()
_NEW_LAUNCH = b"\n*** Running vivado"
# Begins with a literal, which the regex engine skips to at C speed; `^` would not.
_MARKS = re.compile(
    rb"\n(?:((?:INFO|WARNING|CRITICAL WARNING|ERROR):(?: \[[^]\n]{1,40}\])?)"
    rb"|Command: |#+ report_timing_summary|Parsing XDC File |Sourcing Tcl File "
    rb"|#+ [^\n]{0,200}?(?:set_msg_config|_checks )"
    rb"|(?:%b) (?:completed successfully|failed))" % _STEPS
)
_STEP = re.compile(_STEPS.decode())
_LOCATION = re.compile(r"\s*\[((?:[A-Za-z]:)?[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*):(\d{1,9})\]\s*$")
_FILE_READ = re.compile(r"File \[(.+?)\](?: for cell '(.+)')?\s*$")
_CONTINUATION = re.compile(rb"(?:\n(?:[ \t]+\S|\* |Resolution: )[^\n]*){0,4}")
_LICENCES = re.compile(rb"\s*Evaluation cores found[^\n]*(?:\s*\n +IP [^\n]*)*(?:\s*Resolution:)?")
_PHASE = re.compile(rb"(?:Phase [\d.]+|Start) [A-Z][^\n|:]*")
_STARTED = re.compile(r"Start of session at: (.+)")
_CHECKPOINT = re.compile(r"_(opt|pwropt|placed|physopt|routed)\.dcp")


@dataclass(frozen=True)
class Message:
    severity: Severity
    id: str
    text: str
    file: str
    line: int
    offset: int


@dataclass
class Series:
    """Every message of one id and severity: the count, and the first few."""

    count: int = 0
    first: list[tuple[int, bytes]] = field(default_factory=list)


@dataclass(frozen=True)
class Command:
    offset: int
    name: str
    arguments: str

    def option(self, name: str) -> str:
        found = re.search(rf"(?<!\S){name}\s+(\S+)", self.arguments)
        return found[1].strip("{}") if found else ""


@dataclass
class Launch:
    series: dict[tuple[str, str], Series] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    outcomes: list[tuple[int, str, bool]] = field(default_factory=list)
    """Offset, step, and whether it succeeded."""
    files_read: set[bytes] = field(default_factory=set)
    echoed: list[str] = field(default_factory=list)
    """The commands that can hide a message or a check, as batch mode echoes them."""
    phase: str = ""
    head: bytes = b""
    tail: bytes = b""

    def messages(self, *ids: str, severity: str = "") -> Iterator[Message]:
        """The kept messages with any of these ids (or any id) and this severity (or any)."""
        for (level, id_), series in list(self.series.items()):
            if (not ids or id_ in ids) and severity in ("", level):
                yield from (parse_message(line, offset) for offset, line in series.first)

    def is_partial(self, id_: str) -> bool:
        """Whether Vivado, or we, stopped keeping messages of this id."""
        kept_all = all(s.count == len(s.first) for key, s in self.series.items() if key[1] == id_)
        silenced = any(f"'{id_}'" in note.text for note in self.messages("Common 17-14"))
        return silenced or not kept_all

    @property
    def constraint_files(self) -> set[tuple[str, str]]:
        """Each file read, with the cell that it was scoped to."""
        read = (_FILE_READ.search(text.decode(line)) for line in self.files_read.copy())
        return {(found[1], found[2] or "") for found in read if found}

    @property
    def started(self) -> datetime | None:
        found = _STARTED.search(text.decode(self.head))
        return parse_date(found[1]) if found else None

    @property
    def exited(self) -> datetime | None:
        goodbyes = [message.text for message in self.messages("Common 17-206")]
        return parse_date(goodbyes[-1].partition(" at ")[2].rstrip(". ")) if goodbyes else None

    @property
    def continues(self) -> bool:
        """Whether it took up the checkpoint of an earlier launch."""
        first = self.commands[0] if self.commands else Command(0, "", "")
        return first.name == "open_checkpoint" and bool(_CHECKPOINT.search(first.arguments))

    @property
    def step(self) -> str:
        """The last design step that began."""
        begun = (it.name for it in reversed(self.commands) if _STEP.fullmatch(it.name))
        return next(begun, "")

    @property
    def last_success(self) -> int:
        return next((offset for offset, _, good in reversed(self.outcomes) if good), -1)

    @property
    def failed(self) -> bool:
        """An error that a later step outlived did not stop the launch."""
        errors = (s for (level, _), s in self.series.items() if level == "ERROR")
        return (
            any(not good for _, _, good in self.outcomes[-1:])
            or any(series.first[-1][0] > self.last_success for series in errors)
            or b"\n    while executing" in self.tail  # a Tcl error that nothing caught
        )


class Log:
    """Feed it whole lines, in order."""

    def __init__(self) -> None:
        self.launches = [Launch()]
        self._offset = 0

    @property
    def last(self) -> Launch:
        return self.launches[-1]

    @property
    def design(self) -> list[Launch]:
        """The launches that made today's design: the last from scratch, and its continuations."""
        start = len(self.launches) - 1
        while start and self.launches[start].continues:
            start -= 1
        return self.launches[start:]

    def succeeded(self, step: str) -> bool:
        results = [good for it in self.design for _, name, good in it.outcomes if name == step]
        return results[-1:] == [True]

    def copy(self) -> "Log":
        """A log that can be fed without changing this one."""
        twin = copy.copy(self)
        series = {key: Series(it.count, it.first[:]) for key, it in self.last.series.items()}
        last = replace(
            self.last,
            series=series,
            commands=self.last.commands[:],
            outcomes=self.last.outcomes[:],
            echoed=self.last.echoed[:],
            files_read=set(self.last.files_read),
        )
        twin.launches = [*self.launches[:-1], last]
        return twin

    def feed(self, lines: bytes) -> None:
        first, *later = (b"\n" + lines).split(_NEW_LAUNCH)
        self._scan(first)
        for block in later:
            if self.last.tail.strip():
                self.launches.append(Launch())
            self._scan(_NEW_LAUNCH + block)

    def _scan(self, block: bytes) -> None:
        launch = self.last
        known: dict[bytes, Series] = {}
        for found in _MARKS.finditer(block):
            mark = found[1]
            if mark is None:
                self._note(block, found.start() + 1)
                continue
            series = known.get(mark) or known.setdefault(mark, self._series(mark))
            series.count += 1
            if series.count <= KEPT_PER_ID:
                series.first.append(
                    (self._offset + found.start(), _message_at(block, found.start() + 1))
                )

        step_begins = block.rfind(b"\nCommand: ")
        phase_begins = max(block.rfind(b"\nPhase "), block.rfind(b"\nStart "))
        if phase_begins > step_begins and (phase := _PHASE.match(block, phase_begins + 1)):
            launch.phase = text.decode(phase[0][:100]).strip().removeprefix("Start ")
        elif step_begins >= 0:
            launch.phase = ""
        launch.head += block[: max(0, _LINE_BYTES - len(launch.head))]
        launch.tail = (launch.tail + block[1:][-_TAIL_BYTES:])[-_TAIL_BYTES:]
        self._offset += len(block)

    def _series(self, mark: bytes) -> Series:
        severity, _, id_ = mark.decode("latin-1").partition(":")
        key, every = (severity, id_.strip(" []")), self.last.series
        if key not in every and len(every) >= KEPT_IDS and severity != "ERROR":
            key = (severity, "")
        return every.get(key) or every.setdefault(key, Series())

    def _note(self, block: bytes, at: int) -> None:
        line = _line_at(block, at)
        if line.startswith((b"Parsing", b"Sourcing")):  # thousands, repeated by each step
            self.last.files_read.add(line)
            return
        first, _, rest = text.decode(line).strip().partition(" ")
        if first.startswith("#") and not rest.startswith("report_timing_summary"):
            self.last.echoed.append(rest)
        elif first.startswith(("Command:", "#")):
            name, _, arguments = rest.partition(" ")
            self.last.commands.append(Command(self._offset + at, name, arguments))
        else:
            self.last.outcomes.append((self._offset + at, first, rest.startswith("completed")))


def _message_at(block: bytes, at: int) -> bytes:
    line = _line_at(block, at)
    if licences := _LICENCES.match(block, at + len(line), at + _TAIL_BYTES):
        return line + licences[0]
    more = _CONTINUATION.match(block, at + len(line))
    return line + (more[0][:1000] if more else b"")


def _line_at(block: bytes, at: int) -> bytes:
    end = block.find(b"\n", at, at + _LINE_BYTES)
    return block[at : at + _LINE_BYTES if end < 0 else end]


def parse_message(data: bytes, offset: int = 0) -> Message:
    first, *more = text.decode(data).split("\n")
    severity, _, rest = first.partition(":")
    tagged = re.match(r" \[([^]]{1,40})\]", rest)
    id_, rest = (tagged[1], rest[tagged.end() :]) if tagged else ("", rest)
    file, line = "", 0
    if rest.rstrip().endswith("]") and (place := _LOCATION.search(rest, max(0, len(rest) - 600))):
        file, line, rest = place[1], int(place[2]), rest[: place.start()]
    words = " ".join(filter(None, map(str.strip, (rest, *more))))
    return Message(severity, id_.strip(), words, file, line, offset)  # type: ignore[arg-type]


def parse(data: bytes) -> Log:
    log = Log()
    log.feed(data)
    return log
