"""Making one thread yield the processor to the user's other work, such as a Vivado run."""

import os
import sys
import threading
from contextlib import suppress

# Not the lowest: a starved thread that holds Python's interpreter lock would stall queries.
NICENESS = 10


def lower_this_thread() -> None:
    if sys.platform == "linux":  # Where, unlike in POSIX, niceness belongs to a thread.
        with suppress(PermissionError):  # It is lower still.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)
    elif sys.platform == "win32":
        import ctypes

        this_thread, lowest = ctypes.c_void_p(-2), -2
        ctypes.windll.kernel32.SetThreadPriority(this_thread, lowest)


def cores() -> int:
    """How many threads or processes background work may use."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(4, usable or 1)
