"""What differs between Linux and Windows, through the real servers. Each test runs on both."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from fpga_mcp_core import processes
from tests.hosts.running import eventually, example_at
from tests.hosts.wire import wire
from tests.support import ROOT, connect, require

WINDOWS = sys.platform == "win32"


def script(path, shell, batch):
    path = path.with_suffix(".bat") if WINDOWS else path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"@echo off\n{batch}\n" if WINDOWS else f"#!/bin/sh\n{shell}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def project(tmp_path):
    return example_at(tmp_path / "Größe [v2] $x")


@pytest.fixture
def vivado(tmp_path):
    """The stand-in, behind a launcher of this platform's kind, in an install folder."""
    command = f'"{require("tclsh")}" "{ROOT / "tests/standins/vivado/main.tcl"}"'
    folder = tmp_path / "AMD Tools" / "2025.1" / "Vivado"
    script(folder / "bin" / "vivado", f'{command} "$@"; exit $?', f"{command} %*")
    return folder


def test_a_process_tree_ends_whole():
    nest = "import subprocess as s, sys; s.run([sys.executable, '-c', *sys.argv[1:]])"
    sleep = "import time; print(flush=True); time.sleep(120)"
    command = [sys.executable, "-c", nest, nest, sleep]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **processes.DETACHED) as root:
        root.stdout.readline()
        pids = [root.pid, *(it.pid for it in psutil.Process(root.pid).children(recursive=True))]
        family = [processes.Identity.of(pid) for pid in pids]
        assert len(family) >= 3 and all(it.is_alive() for it in family)
        processes.kill_tree(root.pid)
        assert not any(it.is_alive() for it in family)


def test_a_session_runs_behind_a_launcher_after_a_setup_script(tmp_path, project, vivado):
    setup = script(tmp_path / "set up" / "settings64", "export SITE=lab", "set SITE=lab")
    settings = tmp_path / "home" / "config" / "vivado-agent" / "config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"setup_scripts.vivado = {json.dumps(str(setup))}")
    with connect("vivado-agent-mcp", project, tmp_path / "home", {"VIVADO_PATH": vivado}) as client:

        def tcl(command):
            reply = client.call("run_tcl", command=command)
            assert reply["ok"], reply
            return reply["evidence"]["result"]

        assert tcl("set ::env(SITE)") == "lab"
        assert tcl("set x {C:\\new $1 [时钟]\n}") == "C:\\new $1 [时钟]\n"
        interpreter = processes.Identity.of(int(tcl("pid")))
        assert interpreter.is_alive()
        assert client.call("stop_vivado")["ok"]
        assert not interpreter.is_alive()


def test_a_job_outlives_its_server_and_is_cancelled_whole(tmp_path, project, vivado):
    (project / "slow.tcl").write_text("set f [open pid w]; puts $f [pid]; close $f; after 120000")
    # Not the SDK's client: on Windows it ends everything that the server started.
    with wire("vivado-agent-mcp", project, {"VIVADO_PATH": vivado}) as host:
        job = host.call("run_script", {"script": "slow.tcl"})["evidence"]["job_id"]
        pid = eventually(lambda: (project / "pid").exists() and (project / "pid").read_text())
        host.process.stdin.close()
        assert host.process.wait(20) == 0
    interpreter = processes.Identity.of(int(pid))
    with connect("vivado-agent-mcp", project, tmp_path / "home") as client:
        assert client.call("inspect_run", job_id=job)["evidence"]["state"] == "running"
        assert interpreter.is_alive()
        assert client.call("cancel_run", job_id=job)["ok"]
        assert not interpreter.is_alive()


def test_files_are_found_by_this_platforms_paths(project):
    with connect("vivado-agent-mcp", project) as client:
        top, xdc = project / "rtl" / "top.vhd", f"constraints{os.sep}top.xdc"
        checked = client.call("check_constraints", top_file=top, constraints=[xdc])
        assert checked["summary"].startswith("top has 5 ports, and 0 faults")
        wave = client.call("query_signal", signal="tb.clk", wave_path=f".{os.sep}clk.vcd")
        assert wave["evidence"].get("toggle_count") == 2, wave


def test_search_takes_this_platforms_paths_and_sees_an_edit(project):
    with connect("vhdl-rag-mcp", project) as client:
        found = client.call("search_vhdl", query="sync_fifo")
        assert [hit["path"] for hit in found["evidence"].get("hits", [])][:1] == [
            "rtl/sync_fifo.sv"
        ], found
        for path in (f"rtl{os.sep}pwm.sv", project / "rtl" / "pwm.sv"):
            assert "module pwm" in client.call("get_source", path=path)["evidence"]["text"]
        (project / "rtl" / "added.sv").write_text("module added(input clk); endmodule\n")
        added = eventually(
            lambda: client.call("describe_unit", name="added")["evidence"].get("path")
        )
        assert added == "rtl/added.sv"
