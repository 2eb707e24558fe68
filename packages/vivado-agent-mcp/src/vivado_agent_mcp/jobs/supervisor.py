"""The detached process that runs a job's steps and enforces its limits."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fpga_mcp_core import processes
from vivado_agent_mcp.jobs.commands import FAMILY, Progress
from vivado_agent_mcp.jobs.record import Job, Step

LOG_BYTES = 2 << 30


def supervise(job: Job) -> None:
    deadline = time.monotonic() + (job.time_limit or float("inf"))
    progress = Progress()
    for step in job.steps:
        progress.step = step.name
        progress.write(Path("progress.json"))
        progress.exit_code, progress.limit = _run(job, step, deadline)
        if progress.exit_code != 0:
            break
    progress.state = "complete" if progress.exit_code == 0 else "failed"
    progress.ended = time.time()
    progress.write(Path("progress.json"))


def _run(job: Job, step: Step, deadline: float) -> tuple[int | None, Literal["", "time", "output"]]:
    try:
        process = subprocess.Popen(step.argv, cwd=step.cwd, stdin=subprocess.DEVNULL)
    except OSError as error:
        print(f"ERROR: cannot run {step.argv[0]}: {error}", flush=True)
        return 127, ""
    while time.monotonic() < deadline and os.fstat(1).st_size < LOG_BYTES:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(0.2), ""
    family = processes.marked(FAMILY, job.id)
    processes.kill([member for member in family if member.pid != os.getpid()])
    return None, "output" if time.monotonic() < deadline else "time"


if __name__ == "__main__":
    supervise(Job.model_validate_json(sys.stdin.buffer.read()))
