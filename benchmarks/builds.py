"""Time diagnosis, the gate and polling, over MCP: `python -m benchmarks.builds`."""

import itertools
import re
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import connect, shared

MEGABYTE = 1 << 20
BARE_PATTERN = re.compile(
    rb"(?:INFO|WARNING|CRITICAL WARNING|ERROR): \[([^]]+)\]|\*\*\* Running vivado|Command: "
    rb"|Parsing XDC File |\w+_design (?:completed successfully|failed)"
)
ENDING = b"ERROR: [Place 30-574] Poor placement.\nplace_design failed\n"


def timed(function, *arguments, **named):
    began = time.perf_counter()
    result = function(*arguments, **named)
    return time.perf_counter() - began, result


def write_log(path, megabytes):
    """Real logs over and over as one launch, and an error at the very end."""
    logs = sorted(shared("vivado-projects/_logs").iterdir())
    with path.open("wb") as file:
        for content in itertools.cycle([log.read_bytes() for log in logs]):
            if file.tell() >= megabytes * MEGABYTE:
                break
            file.write(content)
        file.write(ENDING)


def bare_scan(path):
    with path.open("rb") as file:
        return sum(1 for line in file if BARE_PATTERN.match(line))


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10


def large_log(folder, megabytes):
    log = folder / "vivado.log"
    write_log(log, megabytes)
    ours, bare = [], []
    for _ in range(3):
        bare.append(timed(bare_scan, log)[0])
        with connect("vivado-agent-mcp") as client:
            client.ask("list_tools")
            seconds, reply = timed(client.result, "diagnose_run", project_path=log)
            assert reply.structured_content["evidence"]["issues"][0]["id"] == "Place 30-574"
            ours.append(seconds)
            peak = peak_megabytes(client.pid)
            read = psutil.Process(client.pid).io_counters
            client.result("inspect_run", project_path=log)
            with log.open("ab") as file:
                file.write(b"Phase 9 More\n" * 1000)
            before = read().read_chars
            poll, _ = timed(client.result, "inspect_run", project_path=log)
            polled = read().read_chars - before
    ours, bare = statistics.median(ours), statistics.median(bare)
    print(
        f"{megabytes} MB log: diagnosed in {ours:.2f} s, bare scan {bare:.2f} s "
        f"({ours / bare:.2f}x), peak {peak} MB; after 13 KB more, a poll reads "
        f"{polled >> 10} KB in {poll * 1000:.1f} ms"
    )


def gates():
    projects = sorted(it.parent for it in shared("vivado-projects").glob("*/expected.json"))
    with connect("vivado-agent-mcp") as client:
        client.ask("list_tools")
        for name in ("first call", "second call"):
            times = [
                timed(client.result, "check_build_readiness", project_path=it)[0] for it in projects
            ]
            print(
                f"Gate on {len(times)} real projects, {name}: median "
                f"{statistics.median(times) * 1000:.1f} ms, slowest {max(times) * 1000:.1f} ms"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for size in (100, 1000):
            large_log(Path(scratch), size)
    gates()
