"""Exact answers about a design's structure."""

from typing import Annotated, Literal

from pydantic import Field

from fpga_mcp_core import Envelope, Toolbox
from vhdl_rag_mcp.structure import describing, reports
from vhdl_rag_mcp.structure.units import Design
from vhdl_rag_mcp.tools import window

tools = Toolbox()

Repository = Annotated[str, Field(description="Only this repository. All of them by default.")]
UnitPath = Annotated[
    str, Field(description="A file's path, or part of it, to choose among units of one name.")
]


@tools.read_only
def find_symbol(
    name: Annotated[
        str,
        Field(
            description="A name (wr_ptr), a netlist path (u_core/u_fifo/wr_ptr_reg[3]/C) "
            "or a waveform path (tb.dut.u_fifo.full).",
            max_length=4000,
        ),
    ],
    repository: Repository = "",
    top: Annotated[
        str, Field(description="The unit that a netlist path starts in. Found by default.")
    ] = "",
    limit: Annotated[
        int, Field(description="Most definitions, drivers and references.", ge=1, le=500)
    ] = 15,
) -> Envelope:
    """Find where a name is declared and used, and the lines that drive a signal.

    Use when you have an exact name, or a cell, pin, net or signal from a timing report, a log or
    a waveform: the path is followed through the instance tree to the RTL. To look by meaning, use
    search_vhdl.
    """
    return reports.symbol(Design(window.library(repository)), name, repository, top, limit)


@tools.read_only
def describe_unit(
    name: Annotated[str, Field(description="An entity, module, interface or package.")],
    repository: Repository = "",
    path: UnitPath = "",
    template: Annotated[
        Literal["auto", "vhdl", "verilog"],
        Field(description="The template's language. auto is the unit's own, if there is room."),
    ] = "auto",
    limit: Annotated[int, Field(description="Most instantiations.", ge=1, le=1000)] = 50,
) -> Envelope:
    """Give a unit's generics and ports, who instantiates it, and what reusing it takes.

    Use before instantiating or changing a unit. Has a template to paste, the library, the files
    in compile order, and the constraints and documents that name the unit.
    """
    design = Design(window.library(repository))
    return describing.unit(design, name, repository, path, template, limit)


@tools.read_only
def show_hierarchy(
    top: Annotated[
        str, Field(description="The unit to start from. Leave it out to list the tops.")
    ] = "",
    repository: Repository = "",
    path: UnitPath = "",
    depth: Annotated[int, Field(description="Levels to show, or 0 for all.", ge=0)] = 0,
    limit: Annotated[int, Field(description="Most instances.", ge=1, le=1000)] = 50,
) -> Envelope:
    """Show the tree of instances under a unit, across VHDL, Verilog and block designs.

    Use to learn how a design is put together, or to find its top.
    """
    return reports.tree(Design(window.library(repository)), top, repository, path, depth, limit)
