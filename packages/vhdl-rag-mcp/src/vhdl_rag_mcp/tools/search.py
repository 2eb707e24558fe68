"""The four search tools."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Toolbox, names
from vhdl_rag_mcp.tools.source import fenced, version
from vhdl_rag_mcp.tools.window import current

if TYPE_CHECKING:
    from vhdl_rag_mcp.search.engine import Answer
    from vhdl_rag_mcp.search.hits import Hit

tools = Toolbox()

Query = Annotated[
    str,
    Field(description="A question in plain words, or a name from the code.", max_length=2000),
]
Limit = Annotated[int, Field(description="How many hits.", ge=1, le=50)]
Repository = Annotated[str, Field(description="Search only this repository. Default: all.")]
Category = Annotated[
    Literal["", "golden", "approved", "project", "legacy"],
    Field(description="Search only repositories of this category."),
]
Symbols = Annotated[
    list[str],
    Field(
        description="Keep only hits whose code, not its comments, uses one of these identifiers.",
        max_length=50,
    ),
]
Mode = Annotated[
    Literal["hybrid", "bm25", "dense"],
    Field(description="Match by words (bm25), by meaning (dense), or by both, which is best."),
]


def _search_tool(name: str, domain: str, description: str) -> Callable[..., Envelope]:
    def tool(
        query: Query,
        limit: Limit = 5,
        repository: Repository = "",
        category: Category = "",
        symbols: Symbols = [],  # noqa: B006
        mode: Mode = "hybrid",
    ) -> Envelope:
        from vhdl_rag_mcp.search.engine import search

        window = current()
        repositories = window.fresh(repository, category)
        return _present(search(window, repositories, query, limit, domain, symbols, mode))

    tool.__name__, tool.__doc__ = name, description
    return tools.read_only(tool)


search_knowledge = _search_tool(
    "search_knowledge",
    "",
    """Search HDL, documentation and software together, in every indexed repository.

    Use first, for any question about how the design works or how the team does something.
    """,
)
search_vhdl = _search_tool(
    "search_vhdl",
    "vhdl",
    """Search HDL only: VHDL, Verilog and SystemVerilog.

    Use to find the logic behind a behaviour, or a block to reuse before writing a new one.
    """,
)
search_docs = _search_tool(
    "search_docs",
    "docs",
    """Search documentation only: Markdown, reStructuredText, AsciiDoc, text and PDF.

    Use for coding standards, specifications, datasheets and how-to guides.
    """,
)
search_code = _search_tool(
    "search_code",
    "code",
    """Search the code around the HDL: C, C++, Python, Tcl, XDC/SDC, shell and Make.

    Use for drivers, constraints, build scripts and test scripts.
    """,
)


def _present(answer: "Answer") -> Envelope:
    count = names.counted(len(answer.hits), "hit")
    if not answer.hits:
        verdict = "Nothing matches."
    elif answer.confident:
        verdict = f"{count}."
    else:
        verdict = f"Nothing matches well. The nearest {count} may be unrelated."
    summary = " ".join([verdict, *answer.notes])
    actions = []
    if answer.unit:
        reason = "See its generics, ports and instances."
        actions.append(Action(tool="describe_unit", reason=reason, arguments={"name": answer.unit}))
    return Envelope(
        summary=summary,
        evidence={"hits": answer.hits, "mode": answer.mode, "confident": answer.confident},
        recommended_actions=actions,
        markdown="\n".join([summary, *map(_markdown, answer.hits)]),
    )


def _markdown(hit: "Hit") -> str:
    facts = [hit.category, f"{hit.kind} {hit.name}".strip(), f"score {hit.score:.2f}"]
    facts += [f"page {hit.page}"] * bool(hit.page)
    facts += [f"also in {names.listed(hit.also_in, 2)}"] * bool(hit.also_in)
    return (
        f"\n## {hit.repository}:{hit.path}:{hit.start_line}-{hit.end_line}"
        f"{version(hit.commit, hit.uncommitted)} ({', '.join(facts)})\n"
        f"{fenced(hit.snippet, hit.language)}"
    )
