"""What hosts do to a server, done to both real ones."""

import asyncio
import os
import sys

import psutil
import pytest

from fpga_mcp_core import processes
from tests.hosts.running import ASK, PROGRAMS, SERVERS, example_at
from tests.hosts.wire import wire
from tests.support import connect, require

# Each call with words of its summary. Failures are among them, because they leak differently.
CALLS = {
    "vivado-agent-mcp": [
        ASK["vivado-agent-mcp"],
        ("inspect_project", {}, "1 script"),
        ("query_signal", {"signal": "tb.clk", "wave_path": "clk.vcd"}, "toggles 2 times"),
        ("inspect_run", {"job_id": "absent"}, "absent"),
        ("list_signals", {"misspelt": 1}, "misspelt"),
    ],
    "vhdl-rag-mcp": [
        ASK["vhdl-rag-mcp"],
        ("search_vhdl", {"query": "uart receiver", "limit": 2}, "2 hits"),
        ("find_symbol", {"name": "u_fifo/wr_ptr_reg[3]"}, "sync_fifo.sv:24"),
        ("get_source", {"path": "absent.vhd"}, "absent.vhd"),
        ("search_docs", {"misspelt": 1}, "misspelt"),
    ],
}


@pytest.fixture
def project(tmp_path):
    return example_at(tmp_path / "project")


@pytest.mark.parametrize("server", SERVERS)
def test_200_overlapping_calls_each_get_their_own_answer(project, server):
    calls = CALLS[server] * 40
    with connect(server, cwd=project) as connection:

        async def at_once():
            return await asyncio.gather(*(connection.client.call_tool(*it[:2]) for it in calls))

        results = connection.portal.call(at_once)
    for (_, _, says), result in zip(calls, results, strict=True):
        assert says in result.structured_content["summary"]


@pytest.mark.parametrize("server", SERVERS)
def test_cancelled_calls_spare_the_next(project, server):
    with wire(server, project) as client:
        for number, (tool, arguments, _) in enumerate(CALLS[server] * 10):
            client.start(number, tool, arguments)
            client.send("notifications/cancelled", {"requestId": number})
        client.work(CALLS[server], 10)


@pytest.mark.parametrize("server", SERVERS)
def test_lines_that_are_not_requests_spare_the_next(project, server):
    with wire(server, project) as client:
        client.process.stdin.buffer.write(b'\n{"jsonrpc": \n[]\n\xff\xfe\n{"id": 1}\r\n')
        client.work(CALLS[server], 5)


@pytest.mark.parametrize("server", SERVERS)
def test_a_host_that_vanishes_mid_call_leaves_nothing_behind(project, server):
    with wire(server, project) as client:
        client.work(CALLS[server], 5)
        family = client.family()
        for number, (tool, arguments, _) in enumerate(CALLS[server] * 10):
            client.start(number, tool, arguments)
        client.process.stdout.close()
        client.process.stdin.close()
        assert client.process.wait(20) == 0
        psutil.wait_procs(family, 5)
        assert not [process for process in family if processes.started_at(process.pid)]
    with wire(server, project) as client:
        client.work(CALLS[server], 5)


def footprint(client):
    """Megabytes and open files, with the server's child processes."""
    family = client.family()
    files = psutil.Process.num_handles if sys.platform == "win32" else psutil.Process.num_fds
    return sum(it.memory_info().rss for it in family) / 1e6, sum(map(files, family))


@pytest.mark.parametrize("server", SERVERS)
def test_10000_calls_leave_memory_and_open_files_as_they_were(project, server):
    with wire(server, project) as client:
        client.work(CALLS[server], 2000)  # long enough for the model and every cache to fill
        megabytes, files = footprint(client)
        client.work(CALLS[server], 8000)
        after = footprint(client)
    print(f"{server}: {megabytes:.1f} MB and {files} files, then {after[0]:.1f} and {after[1]}")
    assert after[0] - megabytes < 4, "half a kilobyte a call"
    assert after[1] <= files


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("server", SERVERS)
def test_a_read_only_home_still_answers(tmp_path, project, server):
    home = tmp_path / "read-only"
    home.mkdir(0o500)
    # Root heeds permissions only once it gives up this capability.
    heeding = [require("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*heeding, PROGRAMS / server]
    with connect(server, project, home, {"HOME": home}, command=command) as client:
        for tool, arguments, says in CALLS[server]:
            assert says in client.call(tool, **arguments)["summary"]
    assert not list(home.iterdir())
