"""Verilog names that no plain declaration in their module accounts for."""

import pytest

from tests.vhdl_rag.structure.memory import Memory

TOP = """module top(input clk, input [7:0] a);
  import modes::*;
  `include "regs.vh"
  assign odd = a[0];
  leaf u(.i(FAST), .o(loose));
  always @(posedge clk) count <= count + 1;
  reg [15:0] product;
  always @(posedge clk)
`ifdef SLOW
    product <= a;
`else
    product <= a * a;
`endif
endmodule
module leaf(input i, output o);
  assign o = i;
endmodule
"""
REGS = "reg [3:0] count;\nfunction parity;\n  input word;\n  parity = word;\nendfunction\n"
MODES = "package modes; typedef enum {FAST} mode; endpackage"


@pytest.fixture(scope="module")
def design():
    return Memory({"top.sv": TOP, "inc/regs.vh": REGS, "modes.sv": MODES})


@pytest.mark.parametrize(
    ("name", "kind", "place", "driven_at"),
    [
        ("top.count", "signal", ("inc/regs.vh", 1), [6]),
        ("top.parity.word", "argument", ("inc/regs.vh", 3), []),
        ("top.odd", "implicit net", ("top.sv", 4), [4]),
        ("top.loose", "implicit net", ("top.sv", 5), [5, 16]),
        ("top.product", "signal", ("top.sv", 7), [10, 12]),
        ("product0__1/P[3]", "signal", ("top.sv", 7), [10, 12]),
    ],
)
def test_declaration_and_drivers(design, name, kind, place, driven_at):
    found = design.find(name).evidence
    assert [(d["kind"], (d["path"], d["line"])) for d in found["definitions"]] == [(kind, place)]
    assert [driver["line"] for driver in found.get("drivers", [])] == driven_at


@pytest.mark.parametrize("name", ["top.FAST", "top.product0"])
def test_no_guess_at_a_name_that_is_not_the_modules(design, name):
    assert not design.find(name).evidence["resolved"]
