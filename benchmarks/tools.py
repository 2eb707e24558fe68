"""Time every tool through MCP and the command line, on a small and a large input.

Run with `python -m benchmarks.tools`. Tools that need Vivado or Verdi run on the tests' stand-ins,
so their figures are this server's own overhead and nothing more.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.builds import timed
from benchmarks.waves import generate
from tests.standins import verdi
from tests.support import EXAMPLE, ROOT, connect, corpora, environment, shared
from tests.vivado_agent.build.bench import Bench, complete

SEARCH = "vhdl-rag-mcp"
LARGE_SOURCES = 3000
_POSITIONAL = ("kind", "signal", "good_path", "query", "name", "command", "script")


def command_line(server, tool, arguments, cwd, env):
    words = [tool.replace("_", "-"), "--json"]
    for name, value in arguments.items():
        bare = name in _POSITIONAL or (tool, name) in {
            ("get_source", "path"),
            ("reindex_repository", "repository"),
        }
        for each in value if isinstance(value, list) else [value]:
            words += [str(each)] if bare else [f"--{name.replace('_', '-')}", str(each)]
    argv = [sys.executable, "-m", server.replace("-", "_"), *words]
    seconds, done = timed(subprocess.run, argv, cwd=cwd, env=env, capture_output=True)
    assert json.loads(done.stdout)["ok"], done
    return seconds


def measure(client, calls, cwd, env, rows):
    """First call, later calls and command line, in milliseconds."""
    client.ask("list_tools")
    for tool, arguments in calls.items():
        results = [timed(client.result, tool, **arguments) for _ in range(4)]
        assert not results[0][1].is_error, results[0][1]
        first, *later = (seconds for seconds, _ in results)
        typed = command_line(client.server, tool, arguments, cwd, env)
        rows.setdefault(tool, []).append(
            " / ".join(f"{it * 1000:.0f}" for it in (first, median(later), typed))
        )


def project_calls(bench, client, extra_sources):
    for number in range(extra_sources):
        source = (
            (EXAMPLE / "rtl" / "pwm.sv").read_text().replace("module pwm", f"module pwm{number}")
        )
        (bench.folder / "rtl" / f"pwm{number}.sv").write_text(source + "// padding\n" * 500)
    (bench.folder / "nothing.tcl").touch()
    bench.edit("create_project.tcl", "-part", "-force -part")
    complete(client, "run_script", script="create_project.tcl")
    bench.route(client)
    bench.edit("constraints/top.xdc", "-period 10.000", "-period 9.000")
    bench.route(client)
    complete(client, "generate_bitstream")
    client.call("stop_vivado")
    plain = ("inspect_project", "inspect_run", "check_build_readiness", "compare_runs")
    plain += (
        "check_constraints",
        "run_synthesis",
        "run_implementation",
        "generate_bitstream",
        "cancel_run",
    )
    return {tool: {} for tool in plain} | {
        "start_vivado": {},
        "run_tcl": {"command": f"string repeat x {1000 * (extra_sources + 1)}"},
        "update_project": {"top": "top"},
        "stop_vivado": {},
        "run_script": {"script": "nothing.tcl"},
        "start_verdi": {},
        "run_verdi_tcl": {"command": f"string repeat x {1000 * (extra_sources + 1)}"},
        "stop_verdi": {},
        "run_sim": {"sources": ["rtl", "sim"], "top": "tb_fifo_pwm"},
    }


def report_calls(case):
    place = {"project_path": shared("vivado-projects") / case}
    return {"diagnose_run": place, "analyze_timing": place, "get_report": {"kind": "io", **place}}


def wave_calls(scratch, megabytes):
    dump = generate(megabytes)
    differing = scratch / "bad.vcd"
    differing.write_bytes(b"\n0!\n".join(dump.read_bytes().rsplit(b"\n1!\n", 1)))
    place = {"wave_path": dump}
    return {
        "list_signals": place,
        "query_signal": {"signal": "s3", **place},
        "find_events": {"condition": "s1 && !s2", **place},
        "compare_waveforms": {"good_path": dump, "bad_path": differing},
        "plot_waveform": {"signals": ["clk", "s1", "s3"], **place},
    }


def simulation_calls(scratch, repeats):
    log = scratch / "sim.log"
    log.write_bytes((shared("waveforms/_logs") / "vcs_uvm_error.log").read_bytes() * repeats)
    return {"diagnose_sim": {"log_path": log}}


def search_calls(folder, unit, path):
    query = {"query": "how is the reset synchronised"}
    return {
        **{f"search_{domain}": query for domain in ("knowledge", "vhdl", "docs", "code")},
        "get_source": {"path": path},
        "find_symbol": {"name": unit},
        "describe_unit": {"name": unit},
        "show_hierarchy": {"top": unit},
        "repository_status": {},
        "sync_repositories": {},
        "reindex_repository": {"repository": folder.name},
    }


def main():
    rows = {}
    for large in (False, True):
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
            scratch = Path(name)
            bench = Bench(scratch)
            bench.env["VERDI_HOME"] = verdi.install(scratch / "verdi")
            with bench.server() as client:
                calls = project_calls(bench, client, LARGE_SOURCES * large)
                calls |= report_calls("hold-failure" if large else "clean-2025")
                calls |= wave_calls(scratch, 200 if large else 1) | simulation_calls(
                    scratch, 15_000 if large else 1
                )
                measure(client, calls, bench.folder, environment(bench.home, bench.env), rows)

            small = shutil.copytree(EXAMPLE, Path(tempfile.mkdtemp(), "uart_led"))
            folder, *named = (
                (corpora() / "microwatt", "core", "core.vhdl")
                if large
                else (small, "top", "rtl/top.vhd")
            )
            with connect(SEARCH, folder, bench.home) as client:
                while (
                    client.call("repository_status")["evidence"]["repositories"][0]["state"]
                    != "ready"
                ):
                    time.sleep(0.2)
                measure(client, search_calls(folder, *named), folder, environment(bench.home), rows)
            shutil.rmtree(small.parent)
    print("| Tool | Small: first / again / command (ms) | Large |\n|---|---|---|")
    for tool, cells in rows.items():
        print(f"| `{tool}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
