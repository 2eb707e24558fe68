"""Reading lines of an indexed file."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Toolbox, ToolError
from vhdl_rag_mcp.tools.window import current

if TYPE_CHECKING:
    from vhdl_rag_mcp.search.source import Excerpt

tools = Toolbox()


@tools.read_only
def get_source(
    path: Annotated[str, Field(description="The file's path, as a hit gives it.", max_length=4096)],
    repository: Annotated[
        str, Field(description="Its repository. Needed only if several have that path.")
    ] = "",
    start_line: Annotated[int, Field(description="The first line, from 1.", ge=0)] = 1,
    end_line: Annotated[
        int, Field(description="The last line. Default: about 7 KB further on.", ge=0)
    ] = 0,
) -> Envelope:
    """Read exact lines of an indexed file, in any repository.

    Use to see more around a search hit, a definition, or a line that a build message names.
    """
    from vhdl_rag_mcp.search import source

    if end_line and end_line < start_line:
        raise ToolError("BAD_RANGE", f"end_line {end_line} is before start_line {start_line}.")
    window = current()
    owner, document = source.find(window, window.fresh(repository), path)
    excerpt = source.read(owner, document, start_line or 1, end_line)
    summary = _summary(excerpt)
    rest = {"repository": owner.name, "path": document.path, "start_line": excerpt.end_line + 1}
    actions = []
    if excerpt.end_line < min(end_line or excerpt.total_lines, excerpt.total_lines):
        summary += f" Call again with start_line={excerpt.end_line + 1} for more."
        arguments = rest | {"end_line": end_line}
        actions.append(Action(tool="get_source", reason="Read on.", arguments=arguments))
    return Envelope(
        summary=summary,
        evidence=excerpt._asdict(),
        recommended_actions=actions,
        markdown=f"{summary}\n{fenced(excerpt.text, document.language)}",
    )


def fenced(text: str, language: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}\n{fence}"


def version(commit: str | None, uncommitted: bool) -> str:
    return (f" @{commit[:10]}" if commit else "") + " (uncommitted changes)" * uncommitted


def _summary(excerpt: "Excerpt") -> str:
    changed = " The file has changed since it was indexed, so hits' line numbers may be off."
    return (
        f"{excerpt.repository}:{excerpt.path}:{excerpt.start_line}-{excerpt.end_line} of "
        f"{excerpt.total_lines} lines{version(excerpt.commit, excerpt.uncommitted)}."
        f"{changed * excerpt.changed_since_indexed}"
    )
