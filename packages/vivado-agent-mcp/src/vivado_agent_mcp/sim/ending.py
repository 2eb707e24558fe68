"""Whether a log with no failure in it shows a pass."""

import re
from typing import Literal, NamedTuple

from vivado_agent_mcp.sim import messages, patterns, wording

_CLOSING_LINES = 15


class Ending(NamedTuple):
    verdict: Literal["PASSED", "UNKNOWN"]
    basis: str
    silent: bool = False
    """It passed on a `$finish` alone, with no word from the testbench."""


def judge(log: str, framework: str, pass_pattern: str, doubt: str, farewell: str) -> Ending:
    """`doubt` is a line that may report a fault, and `farewell` a deliberate stop by assertion."""
    if reason := _cut_short(log, framework):
        return Ending("UNKNOWN", reason)
    if pass_pattern:
        if found := patterns.search(pass_pattern, log):
            return Ending("PASSED", f"the log says {_quoted(found[0])}")
        return Ending("UNKNOWN", f"nothing in the log matches pass_pattern {pass_pattern!r}")
    log = re.split(messages.RUN_BEGINS, log)[-1]
    if summary := re.search(messages.CLEAN_SUMMARY, log):
        return Ending("PASSED", f"the log says {_quoted(summary[0])}")
    finished, stopped = re.search(messages.FINISHED, log), re.search(messages.STOPPED, log)
    whole = bool(finished or stopped or farewell)
    if passed := _last_word(wording.PASSED, log, whole):
        return Ending("PASSED", f"the log says {_quoted(passed)}")
    ended = farewell or _last_word(wording.ENDED, log, whole)
    if (ended or finished) and framework in ("", "uvm"):
        if doubt := doubt or wording.unequal(log):
            advice = "If that is no fault, have the testbench print TEST PASSED"
            return Ending("UNKNOWN", f"it ended, but the log says {_quoted(doubt)}. {advice}")
        end = _quoted(ended or (finished[0] if finished else ""))
        return Ending("PASSED", f"the testbench reached its end ({end}) with no error", not ended)
    trouble = "nothing shows that the testbench reached its end"
    if stopped:
        trouble = f"testbenches call $stop on a fault as well as at the end ({_quoted(stopped[0])})"
    return Ending("UNKNOWN", f"{trouble}. Have it print TEST PASSED, or give pass_pattern")


def _cut_short(log: str, framework: str) -> str:
    cut = re.search(messages.CUT_OFF, log)
    if not cut and (limit := re.search(messages.RAN_TO_LIMIT, log)):
        cut = None if re.search(messages.FINISHED, log[: limit.start()]) else limit
    if cut:
        return f"the run was cut off ({_quoted(cut[0])})"
    if framework:
        begins, summary = messages.FRAMEWORKS[framework]
        if log.rfind(summary) <= log.rfind(begins):
            return f"the log stops before the summary that {framework} prints"
    return ""


def _last_word(saying: re.Pattern[str], log: str, whole: bool) -> str:
    """In a log that may be cut short, one that is repeated or far from the end is one check's."""
    found = list(saying.finditer(log))
    if not found:
        return ""
    *earlier, last = (re.sub(r"^.*\): |\d", "", each[0]) for each in found)
    closes = last not in earlier and log.count("\n", found[-1].end()) <= _CLOSING_LINES
    return found[-1][0] if whole or closes else ""


def _quoted(words: str) -> str:
    return repr(" ".join(words.rpartition("): ")[2].split())[-120:])
