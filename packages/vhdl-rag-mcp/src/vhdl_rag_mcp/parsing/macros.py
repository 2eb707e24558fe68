"""Making Verilog readable to a grammar without running its preprocessor. Lines keep their numbers.

Nobody has told us which macros are defined, so every branch of an `ifdef` counts.
"""

import re
from collections.abc import Iterator

from vhdl_rag_mcp.parsing.design import INCLUDE, Declaration, Use

_DIRECTIVE = re.compile(
    r"`(?:define[ \t]+(?P<define>\w+)(?:.*\\[ \t]*\n)*.*"
    r"|include[ \t]*[\"<](?P<include>[^\">\n]*)[\">]"
    r"|(?P<branch>ifn?def|elsif)\s+(?P<condition>\w+)|(?P<end>else|endif)\b"
    r"|(?:timescale|default_nettype|undef|pragma|line|resetall|(?:end)?celldefine)\b.*"
    r"|(?P<macro>\w+))"
)
_ARGUMENTS = re.compile(r"[ \t]*\(")
_PARENTHESIS = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[()]')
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


def without_directives(code: str, first_branches: bool = False) -> str:
    """`code`, which has no comments, less its directives and the macros that are statements.

    With `first_branches`, less each `else` too: two branches may not be valid one after the other.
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
        if first_branches and (branch := found["branch"] or found["end"]):
            if branch.startswith("if"):
                taken.append(True)
            else:
                taken[-1:] = [] if branch == "endif" else [False]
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


def conditions(code: str, first: int, line: int) -> list[str]:
    """The macros, such as `RVFI` and `!SYNTHESIS`, that decide on `line` but not on `first`."""
    branches: list[list[str]] = []
    for at, found in _directives(code):
        if at >= line:
            break
        if at < first:
            continue
        if found["branch"] in ("ifdef", "ifndef"):
            branches.append(["!" * (found["branch"] == "ifndef") + found["condition"]])
        elif branches and found["end"] == "endif":
            branches.pop()
        elif branches and (found["branch"] or found["end"]):
            branches[-1][-1] = f"!{branches[-1][-1]}".removeprefix("!!")
            branches[-1] += filter(None, [found["condition"]])
    return [condition for branch in branches for condition in branch]
