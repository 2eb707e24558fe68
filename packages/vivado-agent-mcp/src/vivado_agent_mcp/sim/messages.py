"""How each simulator and test framework reports a failure or the end of a run.

A pattern matches from the start of a line and may go on over the next ones. Its named groups are
the fields of a failure. The first pattern that matches wins.
"""

import re
from typing import Literal, NamedTuple

Role = Literal["failure", "compile", "echo", "ignore"]
"""An echo repeats or sums up failures, so it counts only where none was seen."""

KEYWORDS = (
    "error", "fatal", "fail", "mismatch", "timeout", "timed out", "critical", "sorry:", ".vhd",
    ": *", "with status",
)  # fmt: skip
"""Every line that a pattern can match holds one of these, in some letter case."""

_PARTS = {
    "<time>": r"(?P<time>\d+(?:\.\d+)?) ?(?P<unit>(?i:[munpf]?s)\b)?",
    "<file>": r"(?P<file>(?:[A-Za-z]:)?[^:\n\"]{1,500}?)",
    "<line>": r"(?P<line>\d{1,9})",
    "<message>": r"(?P<message>.*)",
    "<scope>": r"(?P<scope>\S+?)",
    # Questa and xsim give the time and place on the next line.
    "<where>": r"[ \t]*Time: <time>(?:.*?(?:Scope|Process|Instance): <scope>(?=\s|\Z))?"
    r"(?:.*?File: (?P<file2>.+?)(?: +Line: ?(?P<line2>\d{1,9}))?[ \t]*$)?",
}

_RULES: list[tuple[str, Role, str]] = [
    # VUnit stops a test through a VHDL report, whose stack ends at the user's check.
    ("vunit", "failure", r" *<time> - \S+ +- +(?P<severity>ERROR|FAILURE) - (?P<message>.*?)"
     r"(?: \((?P<file2>[^():\n]+):(?P<line2>\d{1,9})\))?$"
     r"(?:\n.*Stop simulation on log level.*(?:\n(?:\S+:error:|in process|  from: vunit_lib).*)*"
     r"\n  from: .* at <file>:<line>$)?"),
    ("vunit", "echo", r"(?P<message>.*Stop simulation on log level.*|Some failed!|Compile failed)"),
    ("vunit", "ignore", r"(?:pass|fail|skip) (?:\S+\.\S.* \([\d.]+ ?s\w*\)|\d+ of \d+)$"
     r"|Starting \S+\."),
    ("osvvm", "failure", r"%% +<time> +Alert +(?P<severity>ERROR|FAILURE) +<message>"),
    ("osvvm", "failure", r"%% +Alert +(?P<severity>ERROR|FAILURE) +(?P<message>.*) at <time>"),
    ("osvvm", "echo", r"%% .*?(?P<message>DONE +FAILED.*)"),
    ("uvm", "failure", r"UVM_(?P<severity>ERROR|FATAL) (?:(?P<file>[^\n@]+?)\(<line>\) )?@ *<time>"
     r" *: <scope> <message>"),
    ("uvm", "echo", r"(?P<message>UVM_(?:ERROR|FATAL) *: *[1-9]\d*)"),
    ("cocotb", "failure", r" *<time> +(?:INFO|WARNING|ERROR) +cocotb.regression +(?P<test>\S+) "
     r"failed.*(?P<traceback>(?:\n {30}.*)*)"),
    ("cocotb", "failure", r" *<time> +(?P<severity>ERROR|CRITICAL) +"
     r"(?:cocotb|test|gpi)\S* +<message>"),
    ("cocotb", "echo", r".*?(?P<message>TESTS=\d+ PASS=\d+ FAIL=[1-9]\d*)"),
    ("cocotb", "ignore", r" +\*\* \S+ +(?:PASS|FAIL|SKIP) "),
    ("ghdl", "failure", r"<file>:<line>:\d+:@<time>:\([\w ]+ (?P<severity>error|failure)\):"
     r" ?<message>"),
    ("ghdl", "compile", r"(?P<file>[^\n\"]{1,500}?\.(?i:vhdl?)):<line>:\d+:"
     r"(?!@| ?warning| ?note| \()(?: ?error:)? <message>"),
    ("ghdl", "echo", r"\S+:error: (?P<message>(?:assertion|report|simulation) failed|"
     r"error during elaboration|compilation error)"),
    ("ghdl", "failure", r"\S+:error: (?P<message>.*?)(?: at <file>:<line>(?::\d+)?)?$"),
    ("ghdl", "echo", r"(?P<message>simulation \w+ @<time> with status -?[1-9]\d*)"),
    ("verilator", "echo", r"%Error: (?:<file>:<line>: )?(?P<message>Verilog \$stop|Exiting due.*)"),
    ("verilator", "failure", r"\[ *<time>\] %(?P<severity>Error|Fatal): <file>:<line>: "
     r"(?:Assertion failed in <scope>(?::|$) ?)?<message>"),
    ("verilator", "compile", r"%Error(?:-\w+)?: (?:<file>:<line>:(?:\d+:)? )?<message>"),
    ("icarus", "failure", r"(?P<severity>ERROR|FATAL): <file>:<line>: ?<message>"
     r"(?:\n +Time: <time> +Scope: <scope>$)?"),
    ("icarus", "compile", r"<file>:<line>: (?:error: |(?=syntax error|sorry:))<message>"),
    ("icarus", "echo", r"(?P<message>\d+ error\(s\) .*)"),
    ("vcs", "failure", r'"<file>", <line>: <scope>: started at \S+ failed at <time>'
     r"(?:\n\s*(?P<message>Offending .*))?"
     r'(?:\n(?P<severity>Error|Fatal): "(?P=file)", \d+: .*\n(?P<more>(?!["$]).*)?)?'),
    ("vcs", "failure", r'(?P<severity>Error|Fatal): "<file>", <line>: <scope>: at time <time>'
     r'(?:\n(?!["$]|Error:|Fatal:)<message>)?'),
    ("vcs", "compile", r"Error-(?P<message>\[[\w-]+\] .*)"
     r"(?:(?:\n.+){0,3}?\n *\"?<file>\"?, <line>)?"),
    ("xcelium", "failure", r"(?:xm|nc)sim: \*(?P<severity>[EF]),\w+(?: \(<file>,<line>[|\d]*\))?: "
     r"(?:\(time <time>\) ?\.? ?)?<message>"),
    ("xcelium", "compile", r"(?:xm|nc|xr|ir)\w+: \*[EF],\w+"
     r"(?: \(<file>,<line>[|\d]*\))?: <message>"),
    ("nvc", "failure", r"\*\* (?P<severity>Error|Failure|Fatal): <time>\+\d+: <message>"
     r"(?:\n.* at <file>:<line>$)?"),
    ("questa", "compile", r"\*\* Error(?: \(suppressible\))?: (?:\(v\w+-\d+\) )?<file>\(<line>\): "
     r"<message>$(?!\n +Time)"),
    ("questa", "failure", r"\*\* (?P<severity>Error|Fatal|Failure)(?: \(suppressible\))?:"
     r" ?<message>(?:\n<where>)?"),
    ("questa", "echo", r"(?P<message>Error loading design|Fatal error in .*)"),
    ("xsim", "failure", r"(?P<severity>Error|Fatal|Failure|FATAL_ERROR|ERROR):"
     r" ?<message>\n<where>"),
    ("xsim", "compile", r"ERROR: (?P<message>\[(?:VRFC|XSIM) [\d-]+\] .*?)"
     r"(?: \[<file>:<line>\])?$"),
    ("", "echo", r"(?P<message>g?make(?:\[\d+\])?: \*\*\* .*)"),
]  # fmt: skip

_NOTE = (
    r"(?:<file>:<line>:\d+:@<time>:\([\w ]+\): |(?:\*\* )?(?:Note|Info): |UVM_INFO .*?\] )?"
    r"[-=*#!>\[\s]*"
)
_STAMP = r"(?:(?i:time|t)?[ =:@]*\d+(?:\.\d+)? ?(?:[munpf]?s)?\]?[-:\s\[]+)?(?:[\w.]+\]:? \[?)?"
_SUBJECT = (
    r"(?:all )?(?:\d+ )?(?:tests?|test ?bench|test ?cases?|checks|sim(?:ulation)?|regression)"
)

# What a testbench prints by itself: only where the line begins or ends with its verdict.
_RULES += [
    ("", "ignore", r".*\n[ \t|]*\^~*$"),  # source code, quoted in a warning
    ("", "echo", rf"{_NOTE}(?P<message>{_STAMP}(?i:(?:some )?{_SUBJECT}"
     r"[\s:]+(?:has )?fail(?:ed)?\b).*)"),
    ("", "echo", r"(?P<message>.*?(?i:\b(?:errors|failures|mismatches|error count) *[:=] *[1-9]"
     r"|\bwith [1-9]\d* errors?\b).*)"),
    ("", "ignore", r"(?i:\W*(?:fail(?:ed|ures?)?|errors?|fatal|mismatch)(?: count)? *[:=] *0)"
     r"(?:[,.|]?$|[,|] | +\w{3,} *[:=])|.*\b0 FAILED\W*$"),
    ("", "failure", rf"{_NOTE}(?P<message>{_STAMP}"
     r"(?:(?:ERROR|FATAL(?:_ERROR)?|FAIL(?:ED|URE)?|MISMATCH|"
     r"TIMEOUT)\b(?! *=)|(?i:(?:error|fatal|fail(?:ed|ure)?|mismatch|timeout)(?:[:!\]]| at\b|$)|"
     r"assertion failed|(?:test |simulation )?timed out|(?:watchdog|test|simulation) timeout)).*"
     r"|.*[\s:.]FAIL(?:ED)?[\s!*=]*$)"),
    ("", "echo", r"(?P<message>.*?(?i:\bfail(?:ed)? *[:=] *[1-9]|\b[1-9]\d* (?:\w+ )?failed\W*$"
     r"|\b[1-9]\d* failed,).*)"),
]  # fmt: skip


class Rule(NamedTuple):
    simulator: str
    role: Role
    pattern: str


def _expanded(pattern: str) -> str:
    for _nesting in range(2):
        for part, meaning in _PARTS.items():
            pattern = re.sub(rf"(?<!\?P){part}", meaning.replace("\\", r"\\"), pattern)
    return f"(?m){pattern}"


RULES = [Rule(simulator, role, _expanded(pattern)) for simulator, role, pattern in _RULES]

VUNIT_RESULT = r"fail \(P=\d+ S=\d+ F=\d+ T=\d+\) (.*) \([^()]*\)$"
OWN_TIME = r"(?i)(?:^|\bat |\btime ?[=:]? ?|\bt ?= ?|@) *(\d+(?:\.\d+)?) ?([munpf]?s)?\b"

STOP_TIME = "simulation stopped by --stop-time"
"""GHDL's words, which we also have the other simulators print."""

CUT_OFF = (
    r"simulation stopped by --stop-\w+|^(?:Terminated|Killed|Segmentation fault)|No tests were run"
)
FINISHED = (
    r"\$finish (?:called|at)\b|(?:Verilog|Note:|complete via) \$finish"
    r"|simulation (?:finished|stopped) @"
)
PASSED = (
    rf"(?i:\b{_SUBJECT}[\s:]+(?:has |have )?(?:pass(?:ed)?|succe(?:ss|eded|ssful))\b(?! *[:=] *0))"
    r"|^(?:.*\): )?\W*(?:PASS(?:ED)?|SUCCESS)\W*$|^All passed!|DONE +PASSED"
    r"|TESTS=\d+ PASS=[1-9]\d* FAIL=0|UVM_ERROR *: *0\s+UVM_FATAL *: *0"
)
ENDED = (
    rf"(?i)^(?:.*\): |(?:\*\* )?(?:Note|Failure): )?[\W\d]*(?:[munpf]s\W+)?"
    rf"(?:{_SUBJECT} (?:is )?(?:finished|completed?|done|ended)\b|end of {_SUBJECT}\b)"
    r"|^(?:.*\): )?(?:done|finished)\W*$"
)
STOP_BY_FAILURE = (
    rf"(?i)\W*(?:{_SUBJECT} (?:finished|completed?|done|ended|passed)(?: successfully| ok)?"
    rf"|end of {_SUBJECT})\W*"
)
"""Before 2008, VHDL could only stop a simulation through an assertion of severity failure."""
FRAMEWORKS = {
    "uvm": ("[RNTST]", "UVM Report Summary"),
    "cocotb": ("cocotb.regression", "** TESTS="),
    "vunit": ("\nOutput file: ", "==== Summary"),
}
"""A log that has a framework's first text and lacks its second was cut short."""
BANNERS = {
    "vcs": ("Chronologic VCS", "V C S "),
    "questa": ("** Note:", "vsim "),
    "xsim": ("xsim ",),
    "verilator": ("Verilog $finish",),
    "icarus": (" info: dumpfile",),
    "ghdl": ("(report note)",),
}
