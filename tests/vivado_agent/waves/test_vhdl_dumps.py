import subprocess

import pytest

from tests.support import require

BENCH = """library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity leaf is port (p : in std_logic_vector); end;
architecture a of leaf is begin end;
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity tb is end;
architecture a of tb is
  type phase is (idle, busy);
  type bundle is record data : unsigned(8 downto 1); now : phase; end record;
  type loose is record word : std_logic_vector; count : integer; end record;
  type memory is array (natural range <>) of std_logic_vector;
  signal up : std_logic_vector(0 to 7) := x"A0";
  signal r : bundle := (x"01", idle);
  signal l : loose(word(7 downto 6)) := ("01", 0);
  signal m : memory(5 to 6)(200 to 201) := ("01", "10");
  signal delay : time := 1 ns;
  signal gain : real := 0.5;
  signal level : signed(7 downto 0) := x"FE";
  signal n : integer := -2;
  signal letter : character := 'a';
  signal flag : boolean := true;
  signal scl : std_logic := 'H';
begin
  scl <= '0' after 10 ns, 'H' after 20 ns, '0' after 30 ns, 'H' after 40 ns;
  g : for k in -1 to 0 generate
    u : entity work.leaf port map (up(2 to 5));
  end generate;
  e : for k in phase generate
    signal q : bit_vector(1 to 2) := "10";
  begin end generate;
end;
"""


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vhdl")
    (folder / "tb.vhd").write_text(BENCH)
    for words in "-a --std=08 tb.vhd", "-r --std=08 tb --wave=w.ghw --vcd=w.vcd --fst=w.fst":
        subprocess.run([require("ghdl"), *words.split()], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "value"),
    [("up(0)", "1"), ("up(7)", "0"), ("up(0 to 3)", "1010"), ("r.data(1)", "1"), ("l.word(6)", "1"),
     ("m(6)(200)", "1"), ("m(5)(200)", "0"), ("g(-1).u.p(2)", "1"), ("e(1).q(1)", "1")],
)  # fmt: skip
def test_bits_of_a_ghw_go_by_their_declared_indices(client, dumps, name, value):
    reply = client.call("query_signal", signal=name, wave_path=dumps / "w.ghw", at="0", radix="bin")
    assert reply["evidence"]["value"] == value
    assert "rightmost" not in reply["summary"]


@pytest.mark.parametrize("name", ["up(7 downto 0)", "r.data(0)", "r.data(7 downto 0)"])
def test_a_select_outside_or_against_the_range_is_refused(client, dumps, name):
    reply = client.call("query_signal", signal=name, wave_path=dumps / "w.ghw")
    assert "the bits of" in reply["summary"]


@pytest.mark.parametrize(
    ("name", "condition"),
    [("w.ghw", "level < 0"), ("w.ghw", "letter = 'a'"), ("w.vcd", "flag = true")],
)
def test_vhdl_values_in_conditions(client, dumps, name, condition):
    found = client.call("find_events", condition=condition, wave_path=dumps / name)["evidence"]
    assert found["total"] == 1


def test_a_pulled_up_line_can_be_a_clock(client, dumps):
    reply = client.call("find_events", condition="flag", clock="scl", wave_path=dumps / "w.ghw")
    assert [event["time"] for event in reply["evidence"]["events"]] == ["20ns", "40ns"]


def test_an_integer_that_ghdl_spoils_in_an_fst_gets_no_wrong_value(client, dumps):
    reply = client.call("query_signal", signal="n", wave_path=dumps / "w.fst", at="0")
    assert "dump a GHW" in reply["summary"] or reply["evidence"]["value"] == "0xfffffffe"
