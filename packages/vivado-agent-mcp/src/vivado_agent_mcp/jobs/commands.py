"""Jobs that are a list of commands, run by a detached supervisor."""

import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from fpga_mcp_core import Action, processes
from vivado_agent_mcp import stored
from vivado_agent_mcp.jobs.record import Job, State, Status, Step

FAMILY = "AGENT_JOB"


class Progress(stored.Record):
    """What the supervisor last reported."""

    state: State = "running"
    step: str = ""
    ended: float = 0
    exit_code: int | None = None
    limit: Literal["", "time", "output"] = ""

    @classmethod
    def of(cls, job: Job) -> "Progress | None":
        return stored.read(cls, job.folder / "progress.json")


def python(module: str, *arguments: object) -> list[str]:
    """A command for a module of ours, deaf to the `PYTHONHOME` that EDA set-up scripts export."""
    return [sys.executable, "-E", "-P", "-m", module, *map(str, arguments)]


def start(
    job: Job,
    steps: Sequence[Step],
    env: Mapping[str, str],
    *,
    time_limit: float = 0,
    follow_up: Action | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    """Run the steps in order, their output in `job.log`. A `time_limit` of 0 means none."""
    job.steps, job.time_limit, job.follow_up = list(steps), time_limit, follow_up
    job.details |= details or {}
    with job.log.open("ab") as log:
        supervisor = subprocess.Popen(
            python("vivado_agent_mcp.jobs.supervisor"),
            cwd=job.folder,
            env={**env, FAMILY: job.id},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            **processes.DETACHED,
        )
    job.owner = processes.Identity.of(supervisor.pid)
    job.save()
    assert supervisor.stdin
    with supervisor.stdin as orders:
        orders.write(job.model_dump_json().encode())
    threading.Thread(target=supervisor.wait, daemon=True).start()


def status(job: Job) -> Status:
    alive = job.owner.is_alive()  # first: a supervisor reports its end before it exits
    progress = Progress.of(job) or Progress(step=job.steps[0].name if job.steps else "")
    state = progress.state
    if state == "running" and not alive:
        if alive is None:
            state = "unknown"
        elif not processes.marked(FAMILY, job.id):
            state = "interrupted"
    ended = progress.ended or (stored.modified(job.log) if state == "interrupted" else time.time())
    elapsed = round(max(0, ended - job.created), 1)
    return Status(state, progress.step, elapsed, progress.exit_code, progress.limit)


def cancel(job: Job) -> bool:
    """End every process of the job. False if there was none."""
    family = processes.marked(FAMILY, job.id)
    processes.kill([process for process in family if process.pid == job.owner.pid])
    while survivors := processes.marked(FAMILY, job.id):
        processes.kill(survivors)
        if any(processes.started_at(process.pid) for process in survivors):
            break
    return bool(family)
