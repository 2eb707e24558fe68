"""Judging a simulation by its log. An exit code of 0 proves nothing."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from fpga_mcp_core import text
from vivado_agent_mcp.sim import messages
from vivado_agent_mcp.waves import times
from vivado_agent_mcp.waves.errors import WaveError

Verdict = Literal["PASSED", "FAILED", "UNKNOWN"]

MOST_FAILURES = 10_000
_MOST_SUSPECT_LINES = 1_000_000
_HEAD_BYTES, _TAIL_BYTES = 240 << 20, 16 << 20
_LONGEST_LINE, _LONGEST_MESSAGE, _ENDING = 1000, 20_000, 200_000
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_VARIABLE_PART = re.compile(
    r"(?i)\b(?:0x[\da-f]+|\d*'[bodh][\da-fxz_]+|[\da-f]*\d[\da-f]*|[xzu]+)\b|\d+"
)


@dataclass(frozen=True)
class Failure:
    message: str
    time: str | None = None
    """With a unit if the log gives one, and otherwise in the simulator's ticks."""
    file: str | None = None
    line: int | None = None
    severity: Literal["error", "fatal"] = "error"
    stage: Literal["compile", "run"] = "run"
    scope: str | None = None
    test: str | None = None
    log_line: int | None = None

    @property
    def signature(self) -> tuple[str, str | None, int | None]:
        """What stays the same when one fault strikes at other times and with other data."""
        return _VARIABLE_PART.sub("#", self.message), self.file, self.line


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    basis: str
    """Why, as the end of a sentence."""
    failures: list[Failure] = field(default_factory=list)
    simulator: str = ""
    dump: str = ""
    """The waveform file that the log says it wrote."""
    stopped_by_failure: bool = False
    """The testbench ended itself with an assertion, so the exit code is not 0."""


@dataclass(frozen=True)
class Patterns:
    """A team's own words for a pass and for a failure."""

    passed: str = ""
    failed: str = ""


def read(path: Path, own: Patterns) -> Outcome:
    with path.open("rb") as file:
        if path.stat().st_size <= _HEAD_BYTES + _TAIL_BYTES:
            return judge(text.decode(file.read()), own)
        head = file.read(_HEAD_BYTES)
        file.seek(-_TAIL_BYTES, 2)
        outcome = judge((head + b"\n" + file.read()).decode(errors="replace"), own)
    basis = f"only {(_HEAD_BYTES + _TAIL_BYTES) >> 20} MB of so long a log are read"
    return outcome if outcome.failures else replace(outcome, verdict="UNKNOWN", basis=basis)


def judge(log: str, own: Patterns) -> Outcome:
    log = _COLOUR.sub("", log) if "\x1b" in log else log
    log = log.replace("\r", "\n").removeprefix("# ").replace("\n# ", "\n")  # Questa's prefix
    log = "\n".join(map(str.rstrip, log.split("\n")))
    suspects = _suspect_lines(log, own)
    failures, simulator, stopped = _failures(log, suspects[:_MOST_SUSPECT_LINES], own)
    ends = log[:_ENDING] + log[-_ENDING:]
    known = (name for name, signs in messages.BANNERS.items() if any(s in ends for s in signs))
    framework = next((name for name, (sign, _) in messages.FRAMEWORKS.items() if sign in ends), "")
    simulator = "cocotb" if framework == "cocotb" else next(known, simulator or framework)
    dump = re.search(r"info: dumpfile (.+) opened|Create FSDB file '(.+)'", ends)
    verdict: Verdict = "FAILED"
    basis = ""
    if not failures and len(suspects) > _MOST_SUSPECT_LINES:
        verdict, basis = "UNKNOWN", f"over {_MOST_SUSPECT_LINES} of its lines speak of errors"
    elif not failures:
        verdict, basis = _ending(log[-_ENDING:], framework, own)
    return Outcome(verdict, basis, failures, simulator, dump[1] or dump[2] if dump else "", stopped)


def _ending(log: str, framework: str, own: Patterns) -> tuple[Verdict, str]:
    def said(pattern: str) -> re.Match[str] | None:
        return re.search(pattern, log, re.MULTILINE)

    cut, finished = said(messages.CUT_OFF), said(messages.FINISHED)
    if cut and not (finished and cut[0] == messages.STOP_TIME and finished.start() < cut.start()):
        return "UNKNOWN", f"the run was cut off ({cut[0]!r})"
    if framework and messages.FRAMEWORKS[framework][1] not in log:
        return "UNKNOWN", f"the log stops before the summary that {framework} prints"
    if own.passed:
        if found := said(own.passed):
            return "PASSED", f"the log says {found[0][:100]!r}"
        return "UNKNOWN", f"nothing in the log matches pass_pattern {own.passed!r}"
    if found := said(messages.PASSED):
        return "PASSED", f"the log says {' '.join(found[0].split())[-100:]!r}"
    if (found := finished or said(messages.ENDED)) and framework in ("", "uvm"):
        return "PASSED", f"the testbench reached its end ({found[0][-100:]!r}) with no error"
    return "UNKNOWN", (
        "nothing shows that the testbench reached its end. Have it print TEST PASSED, "
        "or give pass_pattern"
    )


@cache
def _rules() -> list[tuple[messages.Rule, re.Pattern[str]]]:
    return [(rule, re.compile(rule.pattern)) for rule in messages.RULES]


def _suspect_lines(log: str, own: Patterns) -> list[int]:
    """Where lines start that could report a failure: far quicker than trying each rule on all."""
    lower = log.encode("ascii", "replace").lower()  # one byte a character, so offsets agree
    starts = set()
    for keyword in map(str.encode, messages.KEYWORDS):
        at = lower.find(keyword)
        while at >= 0:
            starts.add(lower.rfind(b"\n", 0, at) + 1)
            at = lower.find(keyword, lower.find(b"\n", at) + 1 or len(lower))
    if own.failed:
        found = re.finditer(own.failed, log, re.MULTILINE)
        starts |= {log.rfind("\n", 0, match.start()) + 1 for match in found}
    return sorted(starts)


def _failures(log: str, suspects: list[int], own: Patterns) -> tuple[list[Failure], str, bool]:
    failures: list[Failure] = []
    echoes: list[Failure] = []
    simulator, number, counted_to, taken_to, in_earlier_tests = "", 1, 0, 0, 0
    stopped = False
    for start in suspects:
        if start < taken_to:
            continue
        if len(failures) >= MOST_FAILURES:
            break
        number, counted_to = number + log.count("\n", counted_to, start), start
        line = log[start : start + _LONGEST_LINE].partition("\n")[0]
        if result := re.match(messages.VUNIT_RESULT, line):
            own_failures = failures[in_earlier_tests:] or echoes[:1] or [Failure("The test failed")]
            failures[in_earlier_tests:] = [replace(f, test=result[1]) for f in own_failures]
            in_earlier_tests, echoes = len(failures), []
            continue
        stop = start + (_LONGEST_LINE if len(line) == _LONGEST_LINE else _LONGEST_MESSAGE)
        matches = ((rule, pattern.match(log, start, stop)) for rule, pattern in _rules())
        rule, found = next(((r, m) for r, m in matches if m), (None, None))
        if rule and found and rule.role != "ignore":
            taken_to, simulator = found.end(), simulator or rule.simulator
            failure = _failure(found, rule, number)
            if _stops_on_purpose(failure):
                stopped = True
            elif rule.role != "echo":
                failures.append(failure)
            elif not (stopped and rule.simulator == "ghdl"):
                echoes.append(failure)
        elif own.failed and re.search(own.failed, line):
            failures.append(Failure(line.strip(), _own_time(line), log_line=number))
    return failures or echoes[:1], simulator, stopped


def _stops_on_purpose(failure: Failure) -> bool:
    in_vhdl = failure.severity == "fatal" and ".vhd" in (failure.file or "").lower()
    return in_vhdl and bool(re.fullmatch(messages.STOP_BY_FAILURE, failure.message))


def _failure(found: re.Match[str], rule: messages.Rule, log_line: int) -> Failure:
    fields = {name: value.strip() for name, value in found.groupdict().items() if value}
    message = " ".join(filter(None, [fields.get("message"), fields.get("more")]))
    file, line = (fields.get(name) or fields.get(f"{name}2") for name in ("file", "line"))
    if "traceback" in fields:
        message, file, line = from_traceback(fields["traceback"])
    time = _time(fields["time"], fields.get("unit")) if "time" in fields else None
    severity = fields.get("severity") or (message[:5] if not rule.simulator else "")
    return Failure(
        message=text.clip(message, 400) or "A check failed",
        time=time or (None if rule.simulator else _own_time(message)),
        file=file,
        line=int(line) if line else None,
        severity="fatal" if re.match(r"(?i)fatal|failure|critical|f$", severity) else "error",
        stage="compile" if rule.role == "compile" else "run",
        scope=fields.get("scope"),
        test=fields.get("test"),
        log_line=log_line,
    )


def from_traceback(traceback: str) -> tuple[str, str | None, str | None]:
    """The exception, and the innermost file and line that are not a library's."""
    frames = re.findall(r'File "(.+)", line (\d{1,9})', traceback)
    own = [frame for frame in frames if "site-packages" not in frame[0]] or [(None, None)]
    raised = re.findall(
        r"(?m)^\s*([\w.]*(?:Error|Exception|Failure|Timeout)\b(?::.*)?)$", traceback
    )
    file, line = own[-1]
    return raised[-1] if raised else traceback.strip().partition("\n")[0], file, line


def _own_time(message: str) -> str | None:
    found = re.search(messages.OWN_TIME, message.lstrip("[ "))
    return _time(found[1], found[2]) if found else None


def _time(number: str, unit: str | None) -> str | None:
    with suppress(WaveError):
        return times.written(times.seconds(number + unit)) if unit else number[:30]
    return None
