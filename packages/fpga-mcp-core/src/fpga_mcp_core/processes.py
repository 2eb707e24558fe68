"""Telling whether a process lives, and ending it with all that it started."""

import time
from contextlib import suppress

import psutil


def started_at(pid: int) -> float | None:
    """When the process started, or None if it has ended. With the pid, this identifies it."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        return None


def kill_tree(pid: int, grace_seconds: float = 2.0) -> None:
    """End a process and its descendants: politely, then by force."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        kill([root, *root.children(recursive=True)], grace_seconds)


def kill(victims: list[psutil.Process], grace_seconds: float = 2.0) -> None:
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                end(process)
        # Not `wait_procs`: it would take our own child's exit code from its Popen.
        deadline = time.monotonic() + grace_seconds
        while (victims := [p for p in victims if started_at(p.pid)]) and (
            time.monotonic() < deadline
        ):
            time.sleep(0.01)
