import subprocess

import pytest

from tests.support import require
from tests.vhdl_rag.structure.memory import Memory
from tests.vhdl_rag.team import write

BUSES = {
    "bus.sv": "interface bus_if; logic v; modport s(input v); endinterface",
    "irq.sv": "interface irq_if; logic v; endinterface",
    "types.sv": "package types; typedef logic [1:0] pair; endpackage",
    "widths.svh": "`define EXTRA 2\n",
    "core.sv": """`include "widths.svh"
        module core import types::*; #(
          parameter DEPTH = 4, localparam BITS = $clog2(DEPTH), W = BITS + `EXTRA, UNUSED = 1
        ) (
          output pair a, pair b, bus_if.s lanes [2], irq_if irq, input [W-1:0] \\d.0
        );
        endmodule""",
}


def test_an_interface_port_needs_no_modport_and_a_typedef_is_none():
    ports = Memory(BUSES).describe("core").evidence["ports"]
    assert [port["direction"] for port in ports] == ["out", "out", "interface", "interface", "in"]


def test_a_template_compiles_with_its_interfaces_local_parameters_and_macros(tmp_path):
    found = Memory(BUSES).describe("core").evidence
    assert "not_indexed" not in found
    assert "UNUSED" not in found["template_declarations"]
    user = "{template_context}\nmodule user;\n{template_declarations}\n{template}\nendmodule"
    write(tmp_path, BUSES | {"user.sv": user.format(**found)})
    command = [require("verilator"), "--lint-only", "--top-module", "user"]
    subprocess.run([*command, *found["compile_order"], "user.sv"], cwd=tmp_path, check=True)


def test_each_file_compiles_into_the_library_by_which_it_is_known(tmp_path):
    sources = {
        "a/commands.vhd": "package commands is end;",
        "shared/queue.vhd": "use work.commands.all; package queue is constant N : bit := GO; end;",
        "util/maths.vhd": "package maths is constant W : natural := WORK.Base.B; end;",
        "util/base.vhd": "package base is constant B : natural := 8; end;",
        "uart/commands.vhd": "package commands is constant GO : bit := '1'; end;",
        "uart/uart.vhd": "library util; use work.queue.all; use work.commands.all;\n"
        "entity uart is generic (W : natural := util.maths.W); end;",
    }
    found = Memory(sources).describe("uart").evidence
    assert set(found["compile_order"]) == set(sources) - {"a/commands.vhd"}
    assert found["alternatives"] == {"work.commands": ["uart/commands.vhd", "a/commands.vhd"]}
    write(tmp_path, sources)
    for path in found["compile_order"]:
        library = found["other_libraries"].get(path, found["library"])
        subprocess.run([require("ghdl"), "-a", f"--work={library}", path], cwd=tmp_path, check=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pattern", ["src/fifo/*.vhd", "src\\fifo\\*.vhd", "./**/fifo.vhd"])
def test_vhdl_ls_toml_is_read_as_globs(pattern, encoding):
    settings = f"[libraries]\r\nouter.files = ['src/*.vhd']\r\ninner.files = ['{pattern}']\r\n"
    sources = {
        "ip [2]/vhdl_ls.toml": settings.encode(encoding),
        "ip [2]/src/fifo/fifo.vhd": "entity fifo is end;",
    }
    assert Memory(sources).describe("fifo").evidence["library"] == "inner"


@pytest.mark.parametrize("name", ["states.IDLE", "work.states.idle", "util.states.idle"])
def test_what_a_package_declares_is_found_with_its_users(name):
    sources = {
        "states.vhd": "package states is\ntype state_t is (IDLE, RUN);\nend;",
        "user.vhd": "library util; use util.states.all;\nentity e is generic (s : state_t := IDLE);"
        " end;",
    }
    found = Memory(sources).find(name).evidence
    assert [(each["line"], each["kind"]) for each in found["definitions"]] == [(2, "literal")]
    assert [(each["path"], each["line"]) for each in found["references"]] == [("user.vhd", 2)]
