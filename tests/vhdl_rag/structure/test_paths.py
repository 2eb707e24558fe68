"""A line's comment `@name` marks it, so that tests need not count lines."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpga_mcp_core import ToolError
from tests.vhdl_rag.structure.memory import Memory

SOURCES = {
    "types.vhd": """
package types is
  type inner_t is record
    addr : bit_vector(3 downto 0); -- @addr
  end record;
  type lanes_t is array (0 to 1) of inner_t;
  type reg_t is record
    state : bit;
    lanes : lanes_t;
  end record;
  procedure pulse(signal clk : in bit; signal line : out bit);
end;""",
    "core.vhd": """
use work.types.all;
entity Core is
  port (clk : in bit;
        go : in bit; -- @go
        done : out bit); -- @done
end;""",
    "core_rtl.vhd": """
architecture rtl of core is
  signal r, rin : reg_t; -- @r
  signal data : bit; -- @data
  signal data_reg : bit; -- @data_reg
  signal data_reg_n : bit; -- @data_reg_n
  signal sum : bit; -- @sum
  signal sum_reg : bit; -- @sum_reg
  signal flag, strobe : bit; -- @flag
begin
  comb : process (all)
    variable v : reg_t; -- @v
  begin
    v := r;
    v.state := go; -- @v.state=
    v.lanes(0).addr := "0000"; -- @v.addr=
    rin <= v; -- @rin=
    pulse(clk, strobe); -- @strobe=
  end process;
  sum <= go; -- @sum=
  process (clk) begin
    if rising_edge(clk) then
      r <= rin; -- @r=
      data <= go; -- @data=
      data_reg <= data;
      sum_reg <= sum;
      if data <= go then
        done <= '1'; -- @done=
      end if;
    end if;
  end process;
  gen_ch : for i in 0 to 3 generate
    signal flag : bit; -- @inner_flag
  begin
    flag <= go; -- @inner_flag=
    u_fifo : entity work.FIFO port map (clk, open);
  end generate;
  u_ram : RAMB36E1 port map (DO => flag); -- @u_ram
end;""",
    "fifo.sv": """
module fifo (input clk,
  output logic full); // @full
  typedef struct packed { logic valid; } entry_t;
  entry_t head; // @head
  logic [3:0] wr_ptr; // @wr_ptr
  logic [3:0] Wr_Ptr; // @Wr_Ptr
`ifdef FAST
  logic [1:0] depth; // @fast_depth
`else
  logic [7:0] depth; // @depth
`endif
  always_ff @(posedge clk) begin
    wr_ptr <= wr_ptr + 1; // @wr_ptr=
    {full, head.valid} <= 0; // @full=
  end
  logic [7:0] rom [4];
  initial $readmemh("rom.hex", rom); // @rom=
  if (1) begin
    wire spare = 1; // @spare
  end
  for (genvar i = 0; i < 2; i++) begin : g
    flop u_flop (.*, .q());
  end
endmodule
module flop (clk, q);
  input clk;
  output q; // @q
  reg q;
  always @(posedge clk) q <= 1; // @q=
endmodule""",
    "top.vhd": """
entity top is port (clk : in bit; led : out bit); end; -- @led
architecture rtl of top is
  signal start : bit;
begin
  start <= '1'; -- @start=
  u_core : entity work.core port map (
    clk => clk,
    go => start, -- @go=>
    done => led); -- @done=>
end;""",
    "tb.v": "module tb; top dut (); endmodule",
}


def mark(place, sources=SOURCES):
    return sources[place["path"]].split("\n")[place["line"] - 1].rpartition(" @")[2]


def marks(reply, key):
    return [mark(place) for place in reply.evidence[key]]


@pytest.fixture(scope="module")
def library():
    return Memory(SOURCES)


@pytest.mark.parametrize(
    ("path", "declared"),
    [
        ("u_core/gen_ch[2].u_fifo/wr_ptr_reg[3]/C", "wr_ptr"),
        ("{u_core/gen_ch[2].u_fifo/wr_ptr_reg[3]_rep__0}", "wr_ptr"),
        ("u_core/gen_ch[2].u_fifo/wr_ptr[3]_i_2/O", "wr_ptr"),
        ("u_core/gen_ch[2].u_fifo/wr_ptr_reg_n_0_[3]", "wr_ptr"),
        ("u_core/gen_ch[2].u_fifo/wr_ptr0_carry__1/CO[3]", "wr_ptr"),
        ("u_core/gen_ch[2].u_fifo/wr_ptr_reg_0_63_0_2/RAMA/CLK", "wr_ptr"),
        ("u_core/gen_ch[2].u_fifo/Wr_Ptr_reg[0]_srl3", "Wr_Ptr"),
        ("u_core/\\gen_ch[2].u_fifo /full_i_1", "full"),
        ("u_core/gen_ch[2].u_fifo/g[1].u_flop/q_reg_replica/D", "q"),
        ("u_core/gen_ch[0].done_reg", "done"),
        ("u_core/FSM_onehot_r_reg[state][0]", "r"),
        ("u_core/comb.v_reg[state]", "v"),
        ("u_core/v_reg[state]", "v"),
        ("u_core/data_reg/C", "data"),
        ("u_core/data_reg_reg/C", "data_reg"),
        ("u_core/data_reg_i_1", "data_reg"),
        ("u_core/data_reg_n", "data_reg_n"),
        ("u_core/data_reg_rep", "data"),
        ("u_core/sum_reg", "sum_reg"),
        ("led_OBUF_inst", "led"),
        ("top/u_core/done_reg", "done"),
        ("tb.dut.u_core.data_reg", "data_reg"),
        ("TOP.tb.dut.u_core.flag", "flag"),
        ("tb.dut.U_CORE.gen_ch(1).flag", "inner_flag"),
        ("sim:/tb/dut/u_core/gen_ch__1/flag", "inner_flag"),
        ("/tb/dut/u_core/data_reg", "data_reg"),
        (":top:u_core:r.lanes(1).addr", "r"),
        ("tb.dut.u_core.gen_ch(0).u_fifo.wr_ptr[3:0]", "wr_ptr"),
        ("fifo.genblk1.spare", "spare"),
        ("fifo.head.valid", "head"),
    ],
)
def test_a_path_leads_to_its_declaration(library, path, declared):
    reply = library.find(path)
    assert (marks(reply, "definitions"), reply.evidence["resolved"]) == ([declared], True)


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("core.data", ["data="]),
        ("core.done", ["done="]),
        ("core.gen_ch(0).flag", ["inner_flag="]),
        ("core.flag", ["u_ram"]),
        ("core.strobe", ["strobe="]),
        ("core.clk", []),
        ("u_core/r_reg[lanes][0][addr][2]", ["r=", "rin=", "v.addr=", "    v := r;"]),
        ("top.u_core.go", ["go=>", "start="]),
        ("top.led", ["done=>", "done="]),
        ("fifo.full", ["full="]),
        ("fifo.rom", ["rom="]),
        ("flop.q", ["q="]),
        ("wr_ptr", ["wr_ptr="]),
        ("done", ["done="]),
        ("spare", ["spare"]),
    ],
)
def test_drivers_are_the_lines_that_assign_it(library, path, lines):
    assert sorted(marks(library.find(path), "drivers")) == sorted(lines)


def test_a_field_is_found_through_packages_and_arrays(library):
    assert mark(library.find("core.r.lanes[1].addr").evidence["field"]) == "addr"


def test_both_branches_of_an_ifdef_are_shown(library):
    reply = library.find("fifo.depth")
    assert marks(reply, "definitions") == ["depth", "fast_depth"]
    assert [each["ifdef"] for each in reply.evidence["definitions"]] == ["!FAST", "FAST"]


@pytest.mark.parametrize(
    ("path", "reached", "unresolved"),
    [
        (
            "u_core/gen_ch[0].u_fifo/wr_pointer_reg[1]",
            "u_core/gen_ch[0].u_fifo",
            "wr_pointer_reg[1]",
        ),
        ("u_core/data_2_reg", "u_core", "data_2_reg"),
        ("u_core/u_ram/CLKA", "u_core/u_ram", "CLKA"),
        ("tb.dut.u_core.done_reg", "tb.dut.u_core", "done_reg"),
        ("tb.dut.u_gone.done", "tb.dut", "u_gone.done"),
        ("fifo.WR_PTR", "fifo", "WR_PTR"),
    ],
)
def test_a_path_that_breaks_says_how_far_it_got_and_guesses_nothing(
    library, path, reached, unresolved
):
    reply = library.find(path)
    found = reply.evidence
    assert (found["reached"], found["unresolved"], found["definitions"]) == (
        reached,
        unresolved,
        [],
    )
    assert reply.recommended_actions[0].tool == "get_source"


def test_an_unknown_testbench_leads_to_the_rest_of_the_path(library):
    with pytest.raises(ToolError) as caught:
        library.find("other_tb.uut.u_core.done")
    assert caught.value.actions[0].arguments == {"name": "u_core.done"}


def test_an_interface_is_driven_by_whichever_module_assigns_it():
    text = """interface link;
  logic valid; // @valid
endinterface
module source(link.out l);
  assign l.valid = 1; // @valid=
endmodule
module sink(link.in l); endmodule
module tb;
  link bus();
  source a(.l(bus));
  sink b(bus);
endmodule"""
    sources = {"tb.sv": text}
    for path in ("tb.bus.valid", "tb.b.l.valid"):
        found = Memory(sources).find(path).evidence
        assert mark(found.get("field") or found["definitions"][0], sources) == "valid"
        assert [mark(each, sources) for each in found["drivers"]] == ["valid="]


def test_top_chooses_between_designs():
    units = "module {0}(input a); {0}_x u(); endmodule\nmodule {0}_x; reg q; endmodule"
    library = Memory({"a.v": units.format("a"), "b.v": units.format("b")})
    assert library.find("u/q_reg").evidence["ambiguous"]
    assert [d["path"] for d in library.find("u/q_reg", top="b").evidence["definitions"]] == ["b.v"]


BLOCK_DESIGN = {
    "design_info": {"name": "system"},
    "components": {
        "gpio": {"vlnv": "xilinx.com:ip:axi_gpio:2.0"},
        "io": {
            "ports": {},
            "components": {
                "core_0": {
                    "vlnv": "xilinx.com:module_ref:core:1.0",
                    "reference_info": {"ref_type": "hdl", "ref_name": "core"},
                },
                "fifo_0": {"vlnv": "acme.com:user:fifo:1.0"},
            },
        },
    },
}
BLOCK_SCRIPT = """
set design_name system
create_bd_design $design_name
proc create_hier_cell_io { parentCell nameHier } {
  set block_name core
  set block_cell_name core_0
  if { [catch {set c [create_bd_cell -type module -reference $block_name $block_cell_name]}] } {}
  set fifo_0 [ create_bd_cell -type ip -vlnv acme.com:user:fifo:1.0 fifo_0 ]
}
proc create_root_design { parentCell } {
  set gpio [ create_bd_cell -type ip -vlnv xilinx.com:ip:axi_gpio:2.0 gpio ]
  create_hier_cell_io [current_bd_instance .] io
}"""


@pytest.mark.parametrize(
    "design",
    [{"system.bd": json.dumps({"design": BLOCK_DESIGN}, indent=2)}, {"system.tcl": BLOCK_SCRIPT}],
    ids=["bd", "tcl"],
)
def test_block_design_cells_lead_to_rtl_or_name_the_ip(design):
    library = Memory(SOURCES | design)
    assert marks(library.find("system_i/io/core_0/U0/done_reg/C"), "drivers") == ["done="]
    assert marks(library.find("system_i/io/fifo_0/inst/full_reg"), "drivers") == ["full="]
    vendor = library.find("system_i/gpio/U0/gpio_core_1/Dual.gpio_OE_reg[0]").evidence
    assert (vendor["vendor_ip"], vendor["reached"]) == (
        "xilinx.com:ip:axi_gpio:2.0",
        "system_i/gpio",
    )
    assert "gpio" in mark(vendor["route"][-1], design)


def test_an_xci_names_its_ip():
    xci = '{"ip_inst": {"xci_name": "pll", "component_reference": "xilinx.com:ip:clk_wiz:6.0"}}'
    library = Memory({"pll.xci": xci, "a.v": "module a(input c); pll u_pll(); endmodule"})
    assert (
        library.find("u_pll/inst/mmcm/CLKOUT0").evidence["vendor_ip"] == "xilinx.com:ip:clk_wiz:6.0"
    )


PIECES = ["tb", "dut", "u_core", "gen_ch", "r", "_reg", "TOP", "genblk1", *"/.:[]()\\{ 0é$"]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gets_an_answer_or_a_named_error(library, path):
    try:
        assert library.find(path).summary
    except ToolError as error:
        assert error.code in ("UNKNOWN_SYMBOL", "INVALID_NAME")
