"""The rules by which a project keeps messages out of its logs, and checks out of its reports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

_COMMAND = re.compile(r"^[^#\n]*?\bset_msg_config\b(.*)", re.MULTILINE)
_OPTION = re.compile(r'(?<!\S)-(\w+)(?:[ \t]+(?!-)(?:\{+([^}]*)|"([^"]*)|(\S+)))?')
_DISABLED_CHECK = re.compile(
    r"^[^#\n]*?set_property +IS_ENABLED +\{?(?:0|false)\}? +\[get_(drc|methodology)_checks ([^]]*)",
    re.MULTILINE | re.IGNORECASE,
)
_UNREAD_SEVERITIES = ("ADVISORY", "STATUS")
_SUPPRESS = "0"  # the project file's RuleType


@dataclass(frozen=True)
class Rule:
    """It hides the messages that fit."""

    id: str
    string: str
    severity: str

    def hides(self, ids: Sequence[str], words: Sequence[str]) -> bool:
        """Whether it could hide a warning that has one of these ids, or words."""
        if self.id:  # which can be the tool's name or the number alone, or a pattern
            given = self.id.strip("[]^$ ")
            stem = re.split(r"\.?\*|\.\+", given)[0]
            return any(
                given in (it, *it.split()) or (stem != given and it.startswith(stem)) for it in ids
            )
        if self.string:
            return any(it.lower() in self.string.lower() for it in (*ids, *words))
        return "WARNING" in self.severity.upper()

    def __str__(self) -> str:
        return self.id or self.string or self.severity


def in_script(script: str) -> Iterator[Rule]:
    for words in _COMMAND.findall(script.replace("\\\n", " ")):
        given = {name: "".join(values) for name, *values in _OPTION.findall(words)}
        demoted = given.get("new_severity", "").upper() in _UNREAD_SEVERITIES
        if "suppress" in given or given.get("limit") == "0" or demoted:
            yield Rule(given.get("id", ""), given.get("string", ""), given.get("severity", ""))


def in_project(root: Element) -> Iterator[Rule]:
    for rule in root.iterfind("MsgRule"):
        given = {it.get("Name"): it.get("Val", "") for it in rule}
        demoted = given.get("NewSeverity") in _UNREAD_SEVERITIES
        if given.get("RuleType") == _SUPPRESS or given.get("Limit") == "0" or demoted:
            yield Rule(*(given.get(key, "") for key in ("Id", "StringsToMatch", "Severity")))


def disabled_checks(script: str, kind: str) -> list[str]:
    """The names of the `drc` or `methodology` checks that a script switches off."""
    found = _DISABLED_CHECK.findall(script.replace("\\\n", " "))
    return [names.strip("{} ") for its_kind, names in found if its_kind.lower() == kind]
