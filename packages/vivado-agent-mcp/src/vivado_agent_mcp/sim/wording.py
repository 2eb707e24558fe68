"""What a testbench means by the lines that it prints in its own words."""

import re
from typing import Literal

Meaning = Literal["failure", "echo", "doubt", ""]
"""A doubt may or may not be a failure, so only a pass message can outweigh it."""

KEYWORDS = (
    "error", "fatal", "fail", "mismatch", "timeout", "timed out", "watchdog", "wrong", "incorrect",
    "unexpected", "violat", "not match", "not pass",
)  # fmt: skip
"""Every line that has a meaning holds one of these, in some letter case."""

_SUBJECT = (
    r"(?:all )?(?:[1-9]\d* )?(?:tests?|test ?bench|test ?cases?|checks|sim(?:ulation)?|regression)"
)
_FAULT = r"(?:errors?|error\(s\)|fail(?:s|ed|ures?)?|mismatch(?:es)?|fatals?|timeouts?|violations?)"
_TALLY = rf"{_FAULT}(?:[ _](?:count|cnt|tests?|cases|checks|found|total|reports))* *[:=] *"
# Tags, times and marks, as in "*** [120 ns] [sb] ". Atomic, or a row of tags takes for ever.
_LEAD = r"(?>\[[^\[\]]*\]|(?i:time|t)?[ =:@]{0,3}\d[\d.]*(?: ?[munpf]?s\b)?|\W)*?\[?"

_HARMLESS = re.compile(
    r"""(?ix) "[^"]*" | (?<!\w)'[^']*'(?!\w)"""  # a command or source code that is echoed
    r"| [\w.-]*[/\\]\S* | \w+\.\w{1,4}\b"  # a path, or PASS/FAIL
    rf"| (?-x:{_TALLY}0+(?=[,.|;)\s*]*$|[,|;)] ?| +[\w ]{{3,}} *[:=]))"
    rf"| (?-x:(?<![\w=#:.])(?<!test )(?<!case )(?<!at )(?<!time )(?:0|no|zero|without(?: any)?) "
    rf"(?:\w+ ){{0,2}}?{_FAULT}(?![\w:!]| at\b| in\b))"
    rf"| (?-x:not an? {_FAULT})"
)
_ON_PURPOSE = re.compile(
    rf"(?i)\binject|\b(?:as expected|expect(?:ed|ing)?(?: an?)?(?: \w+)? {_FAULT})\b(?! *[,:=])"
)
_PASSING_CHECK = re.compile(rf"{_LEAD}(?i:pass(?:ed)?|ok|success)\b|.*\b(?:PASS(?:ED)?|OK)\W*$")
_LABELLED = re.compile(
    rf"{_LEAD}(?:(?:(?:OVL|TB|SVA|ASSERT)_)?(?:ERROR|FATAL(?:_ERROR)?|FAIL(?:ED|URE)?|MISMATCH|"
    r"TIMEOUT)\b(?! *=)|(?i:error|fatal|fail(?:ed|ure)?|mismatch|timeout)\W*$"
    r"|(?:[\w.]++: )?(?i:error|fatal|fail(?:ed|ure)?|mismatch|timeout)"
    r"(?: ?[:!\]@]| -+ | (?:at|in|on)\b))"
)
_FAILED = re.compile(
    r"\[(?:ERROR|FATAL)\]|\b(?:ERROR|FATAL) ?[:!]|\b(?:FAIL(?:ED)?|MISMATCH(?:ED)?)\b(?! *=)"
    r"|(?i:\b(?:assert\w*|check|test(?: ?case)?|compar\w+|vector)\W+(?:\S+ )?(?:has )?fail(?:ed)?\b"
    r"|\b(?:mismatch|does not match|wrong|incorrect)\b.*\b(?:exp(?:ected)?|got|actual)\b"
    r"|\bmismatch(?:ed)?(?:!| at\b)|\b(?:watchdog|test|sim|simulation)\W+(?:timer )?"
    r"(?:timeout|timed out|expired|fired|triggered)\b(?! *(?:[=:] *\d|set|is|of)))"
    rf"|^{_LEAD}(?i:timed out)"
)
_VERDICT = re.compile(
    rf"(?i){_LEAD}(?:some )?{_SUBJECT}[\s:]+(?:has |did )?(?:fail(?:ed)?|not pass(?:ed)?)\W*$"
)
_COUNTED = re.compile(
    r"(?i)\b(?:errors|failures|fails|mismatches|failed(?: tests| cases| checks)?|fail|"
    r"(?:error|fail|mismatch)[ _](?:count|cnt))(?: found)? *[:=] *[1-9]\d*+(?![\w'.]| [a-z]+ [a-z])"
    r"|\b(?:with|found|had|total(?: of)?) [1-9]\d* (?:\w+ )?(?:errors?|failures?|mismatch(?:es)?)\b"
    r"|(?:^\W*|[,:] +|\d of )[1-9]\d* (?:\w+ )?(?:failed|errors?|failures?|mismatches)"
    r"(?: found| detected)?(?:,|\W*$)"
)
_DOUBTFUL = re.compile(
    rf"(?i)(?<![\w-])(?:{_FAULT}|timed out|wrong|incorrect|unexpected|not match|violated)"
    r"(?![\w-]| *[=:] *(?:[01xz]\b|\d+ ?[munp]s)| *=)"
)
_NAMED_TEST = re.compile(r"(?i)\b(?:test(?:ing)?|scenario|running|starting|checking)\b")
_VALUE = r"\W{1,4}(?:\d*'[bodh]|0x)?0*([\da-fxz]+)\W+"
_WANTED, _SEEN = "exp(?:ected)?", "(?:but )?(?:got|act(?:ual)?|received|observed|saw)"
_COMPARISON = re.compile(rf"(?i)\b(?:{_WANTED}{_VALUE}{_SEEN}|{_SEEN}{_VALUE}{_WANTED}){_VALUE}")
_SCORE = re.compile(
    r"(?i)\b(\d{1,9}) ?(?:/|of|out of) ?(\d{1,9}) (?:\w+ ){0,2}passed"
    r"|(?<!\d )\b(?:tests? )?passed:? +(\d{1,9}) ?(?:/|of|out of) ?(\d{1,9})\b"
)
_TIME = re.compile(
    r"(?i)(?:^\W*|\bat |\btime ?[=:]? ?|\bt ?= ?|@) *(\d+(?:\.\d+)?) ?([munpf]?s)?\b(?!['/])"
)

PASSED = re.compile(
    rf"(?im)^[^\"\n]*?(?:(?<!\b0 )\b(?:{_SUBJECT}|result|status|verdict|tb_\w+|\w+_tb)[\s:]+"
    r"(?:has |have )?(?:pass(?:ed)?|ok|succe(?:ss|eded|ssful))\b(?! *[:=] *0)"
    r"|\ball (?:\w+ ){0,3}(?:passed|ok|matched|correct)\b|\bpass(?:ed)?\W+all\b).*"
    r"|^(?:.{0,600}\): |(?:\*\* )?Note: )?[^\w\n]*(?-i:PASS(?:ED)?|SUCCESS)[^\w\n]*$"
)
ENDED = re.compile(
    r"(?im)^(?:.{0,600}\): |(?:\*\* )?(?:Note|Failure): )?[^a-z\n]*+(?:[munpf]s[^\w\n]+)?"
    rf"(?:{_SUBJECT} (?:is |has )?(?:finished|completed?|done|ended)\b|end of {_SUBJECT}\b).*"
    r"|^(?:.{0,600}\): )?(?:done|finished)[^\w\n]*$"
)
_FAREWELL = re.compile(
    rf"(?i)(?:\W|\b(?:{_SUBJECT}|finished|completed?|done|end(?:ed)?|of|passed|success\w*|ok|none"
    r"|normal(?:ly)?|has|is|the|with|no problems|detected|found)\b)*+"
)


def meaning(line: str) -> Meaning:
    words = _HARMLESS.sub(" ", line)
    on_purpose = _ON_PURPOSE.search(words)
    if _VERDICT.match(words) or (_COUNTED.search(words) and not on_purpose):
        return "echo"
    if _LABELLED.match(words):
        return "failure"
    if on_purpose or _PASSING_CHECK.match(words):
        return "failure" if re.search(r"\bFAIL(?:ED)?\W*$", words) else ""
    if _FAILED.search(words):
        return "failure"
    return "doubt" if _DOUBTFUL.search(words) and not _NAMED_TEST.search(words) else ""


def unequal(log: str) -> str:
    """The first "expected 4, got 3" that came with no word of failure."""
    pairs = ((found, (found[1] or found[2]).lower()) for found in _COMPARISON.finditer(f"{log}\n"))
    return next((found[0].strip() for found, first in pairs if first != found[3].lower()), "")


def short_score(log: str) -> re.Match[str] | None:
    """The last "3 of 5 tests passed", unless it is full marks."""
    last = next(reversed([*_SCORE.finditer(log)]), None)
    return last if last and int(last[1] or last[3]) < int(last[2] or last[4]) else None


def time_in(message: str) -> tuple[str, str | None] | None:
    """The number and, if it has one, the unit."""
    found = sorted(_TIME.finditer(message), key=lambda time: not time[2])
    return (found[0][1], found[0][2]) if found else None


def is_farewell(message: str) -> bool:
    """Before 2008, VHDL could only stop a simulation through an assertion of severity failure."""
    says_so = re.search(r"(?i)finish|complete|done|end|passed|success", message)
    return bool(says_so and _FAREWELL.fullmatch(_HARMLESS.sub(" ", message)))
