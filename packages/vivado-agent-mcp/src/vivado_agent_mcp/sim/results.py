"""The tests in a log, a JUnit file or a whole regression folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from fpga_mcp_core import ToolError, call, text
from vivado_agent_mcp import stored
from vivado_agent_mcp.sim import log
from vivado_agent_mcp.sim.log import Failure, Outcome, Patterns
from vivado_agent_mcp.vivado import locating

_LOG_ENDINGS = (".log", "output.txt", "transcript")
_BUILD_LOG = re.compile(r"(?i)comp(ile)?\b|elab|build|xvlog|xvhdl|vlogan|vhdlan|novas|webtalk")
_MOST_XML_BYTES = 256 << 20


@dataclass(frozen=True)
class Test:
    name: str
    path: Path
    outcome: Outcome


def read(path: Path, own: Patterns, since: float = 0) -> list[Test]:
    """Files older than `since` are from an earlier run, and are left out."""
    if path.is_dir():
        return _folder(path, own, since)
    if stored.modified(path) < since:
        return []
    if _is_junit(path):
        return _junit(path, own)
    return [Test("", path, log.read(path, own))]


def _is_junit(path: Path) -> bool:
    with path.open("rb") as file:
        head = text.decode(file.read(2048))
    return head.lstrip().startswith("<") and "<testsuite" in head


def _folder(folder: Path, own: Patterns, since: float) -> list[Test]:
    found = locating.files_under(folder, ".xml", "_to_path_mapping.txt", *_LOG_ENDINGS)
    files = [path for path in found if path.is_file() and stored.modified(path) >= since]
    vunit_names = {
        path.with_name(row.partition(" ")[0]): row.partition(" ")[2]
        for path in files
        if path.name.endswith("_mapping.txt")
        for row in text.read_text(path).splitlines()
        if re.match(r"[^/\s]+ ", row)
    }
    reported = [
        t for path in files if path.suffix == ".xml" and _is_junit(path) for t in _junit(path, own)
    ]
    tests = {test.name: test for test in reported}
    logs = [path for path in files if path.name.lower().endswith(_LOG_ENDINGS)]
    for done, path in enumerate(logs):
        call.sleep(0)
        call.progress(done, len(logs), path.name)
        name = vunit_names.get(path.parent) or path.relative_to(folder).as_posix()
        late = Outcome("UNKNOWN", "there was no time left to read it")
        outcome = log.read(path, own) if call.remaining() > 5 else late
        if name in tests:
            tests[name] = replace(tests[name], path=path)
        elif outcome.failures or not _BUILD_LOG.search(path.stem):
            tests[name] = Test(name, path, outcome)
    return list(tests.values())


def _junit(path: Path, own: Patterns) -> list[Test]:
    try:
        if path.stat().st_size > _MOST_XML_BYTES:
            raise ElementTree.ParseError(f"it is over {_MOST_XML_BYTES >> 20} MB")
        # Simulators' colour codes are not legal in XML, yet runners write them.
        root = ElementTree.fromstring(re.sub(r"\x1b\[[\d;]*m", "", text.read_text(path)).lstrip())
    except ElementTree.ParseError as error:
        message = f"Cannot read {path} as JUnit XML: {error}. Diagnose the run's log instead."
        raise ToolError("BAD_JUNIT", message) from None
    tests = []
    for case in root.iter("testcase"):
        name = ".".join(filter(None, [case.get("classname"), case.get("name")]))
        faults = case.findall("failure") + case.findall("error")
        if faults:
            tests.append(Test(name, path, _failed_case(case, faults[0], own)))
        elif case.find("skipped") is None:
            tests.append(Test(name, path, Outcome("PASSED", "its report says so")))
    return tests or [Test("", path, Outcome("UNKNOWN", "the report holds no test that ran"))]


def _failed_case(case: ElementTree.Element, fault: ElementTree.Element, own: Patterns) -> Outcome:
    printed = [case.findtext("system-out"), case.findtext("system-err"), fault.text]
    outcome = log.judge("\n".join(filter(None, printed)), own)
    if outcome.failures:
        return replace(outcome, failures=[replace(f, log_line=None) for f in outcome.failures])
    raised, file, line = log.from_traceback(fault.text or "")
    message = fault.get("message") or fault.get("error_msg") or raised or "The test failed"
    line = line or case.get("lineno") or case.get("line") or ""
    number = int(line) if line.isdecimal() and len(line) < 10 else None
    failure = Failure(text.clip(message, 400), file=file or case.get("file"), line=number)
    return Outcome("FAILED", "", [failure])
