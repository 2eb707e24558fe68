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


def test_each_branch_may_end_the_list_of_ports():
    text = """module m (input clk,
        `ifdef A
          output a
        `elsif B
          output b
        `else
          output c
        `endif
        ); endmodule"""
    ports = Memory({"m.v": text}).describe("m").evidence["ports"]
    assert [(port["name"], port.get("ifdef")) for port in ports] == [
        ("clk", None),
        ("a", "A"),
        ("b", "!A && B"),
        ("c", "!A && !B"),
    ]


def test_branches_that_cannot_follow_each_other_both_count():
    text = """module m (
        `ifdef A
          input a,
        `else
          input b,
        `endif
          output q);
        `ifdef A
          fast u (
        `else
          slow u (
        `endif
          .o(q));
        endmodule"""
    library = Memory({"m.v": text})
    assert [port["name"] for port in library.describe("m").evidence["ports"]] == ["a", "b", "q"]
    assert [each["unit"] for each in library.tree("m").evidence["tree"][0]["children"]] == [
        "fast",
        "slow",
    ]


def test_a_macro_may_name_a_module_or_be_a_branch_of_a_generate():
    text = """module m;
        `MEMORY #(.W(8)) ram (.clk(clk));
        `HARD(8) else `HARD(16)
        else begin : plain
          soft_ram u ();
        end
        case (KIND) 1, 2: one v (); default: other w (); endcase
        endmodule"""
    children = Memory({"m.v": text}).tree("m").evidence["tree"][0]["children"]
    assert [(each["instance"], each["unit"]) for each in children[:2]] == [
        ("ram", "`MEMORY"),
        ("plain.u", "soft_ram"),
    ]
    assert [each["generate"] for each in children[2:]] == ["case KIND: 1, 2", "case KIND: default"]


def test_an_instance_in_another_branch_does_not_hide_a_signal():
    text = "module m;\n`ifndef HARD\nreg regs [0:3];\n`else\nram regs (.a(a));\n`endif\nendmodule"
    (found,) = Memory({"m.v": text}).find("m.regs").evidence["definitions"]
    assert (found["line"], found["ifdef"]) == (3, "!HARD")
