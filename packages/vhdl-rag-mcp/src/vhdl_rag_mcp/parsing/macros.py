"""Making Verilog readable to a grammar without running its preprocessor. Lines keep their numbers.

Nobody has told us which macros are defined, so every branch of an `ifdef` counts.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal

from vhdl_rag_mcp.parsing.design import INCLUDE, Declaration, Use

_DIRECTIVE = re.compile(
    r"`(?:define[ \t]+(?P<define>\w+)(?:.*\\[ \t]*\n)*.*"
    r"|include[ \t]*[\"<](?P<include>[^\">\n]*)[\">]"
    r"|(?P<branch>ifn?def|elsif)\s+(?P<condition>\w+)|(?P<end>else|endif)\b"
    r"|(?:timescale|default_nettype|undef|pragma|line|resetall|(?:end)?celldefine)\b.*"
    r"|(?P<macro>\w+))"
)
_ARGUMENTS = re.compile(r"[ \t]*\(")
_PARENTHESIS = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[()]')
_LINE_END = re.compile(r"[ \t]*(;|$)", re.MULTILINE)
_LONGEST_LIST = 100_000


def closing(code: str, opening: int) -> int:
    """The offset after the parenthesis that closes the one at `opening`, or 0."""
    depth = 0
    for found in _PARENTHESIS.finditer(code, opening, opening + _LONGEST_LIST):
        depth += (found[0] == "(") - (found[0] == ")")
        if not depth:
            return found.end()
    return 0


def without_directives(code: str, branches: Literal["all", "first", "default"] = "all") -> str:
    """`code`, which has no comments, less its directives and the macros that are statements.

    Two branches of an `ifdef` may not be valid one after the other, so `branches` can choose one:
    the first, or the one that counts when no macro is defined.
    """
    kept: list[str] = []
    taken: list[bool] = []
    at, previous, balanced = 0, ";", True
    while found := _DIRECTIVE.search(code, at):
        before, end, filler = code[at : found.start()], found.end(), " "
        previous = before.rstrip()[-1:] or previous
        if found["macro"]:
            if balanced and (arguments := _ARGUMENTS.match(code, end)):
                balanced = bool(closed := closing(code, arguments.end() - 1))
                end = closed or end
            ending = _LINE_END.match(code, end)
            if ending and (previous.isalnum() or previous in ";)_") and _starts_line(before, at):
                filler, previous = " " if ending[1] else ";", ";"
            else:
                filler, previous = f"`{found['macro']}", "`"
        left_out = "\n" * code.count("\n", found.start(), end)
        kept += [before, filler, left_out] if all(taken) else ["\n" * before.count("\n"), left_out]
        if branches != "all" and (branch := found["branch"] or found["end"]):
            if branch.startswith("if"):
                taken.append(branches == "first" or branch == "ifndef")
            elif branch == "endif":
                del taken[-1:]
            else:
                taken[-1:] = [branches == "default" and branch == "else" and not all(taken[-1:])]
        at = end
    return "".join([*kept, code[at:]])


def _starts_line(before: str, at: int) -> bool:
    _, newline, indent = before.rpartition("\n")
    return bool(newline or not at) and not indent.strip()


def _directives(code: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, at = 1, 0
    for found in _DIRECTIVE.finditer(code):
        line, at = line + code.count("\n", at, found.start()), found.start()
        yield line, found


def defined_and_included(code: str) -> tuple[list[Declaration], list[Use]]:
    found = list(_directives(code))
    return (
        [Declaration(each["define"], "macro", line) for line, each in found if each["define"]],
        [Use(INCLUDE, each["include"], line) for line, each in found if each["include"]],
    )


def needs_any(conditions: list[str]) -> bool:
    """Whether what they decide on is absent when no macro is defined."""
    return not all(condition.startswith("!") for condition in conditions)


class Branches:
    """Which macros, such as `RVFI` and `!SYNTHESIS`, decide on each line after `first`."""

    def __init__(self, code: str, first: int) -> None:
        self._lines, self._conditions = [0], [list[str]()]
        nested: list[list[str]] = []
        for line, found in _directives(code):
            if line < first or not (word := found["branch"] or found["end"]):
                continue
            if word in ("ifdef", "ifndef"):
                nested.append(["!" * (word == "ifndef") + found["condition"]])
            elif word == "endif":
                del nested[-1:]
            elif nested:
                nested[-1][-1] = f"!{nested[-1][-1]}".removeprefix("!!")
                nested[-1] += filter(None, [found["condition"]])
            self._lines.append(line)
            self._conditions.append([each for branch in nested for each in branch])

    def at(self, line: int) -> list[str]:
        return self._conditions[bisect_left(self._lines, line) - 1]
