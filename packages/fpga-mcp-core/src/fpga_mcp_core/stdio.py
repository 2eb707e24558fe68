"""Serving on standard input and output."""

import logging
import os
import signal
import sys
from contextlib import ExitStack
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server

from fpga_mcp_core import server
from fpga_mcp_core.program import Program


def serve(program: Program, half: str = "") -> None:
    anyio.run(_serve, program, half)


async def _serve(program: Program, half: str) -> None:
    toolbox = program.toolbox(half)
    # Inside this block the SDK keeps the real descriptors to itself, so that whatever a child
    # process or a native library prints goes to stderr. Nothing of ours may run outside it.
    async with stdio_server() as (incoming, outgoing):
        with ExitStack() as life:
            life.enter_context(program.running())

            def leave(*_: object) -> NoReturn:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                life.close()
                logging.shutdown()
                sys.stderr.flush()
                os._exit(0)  # a normal exit would wait for abandoned calls, and for stdin

            signal.signal(signal.SIGTERM, leave)
            signal.signal(signal.SIGINT, leave)
            for start in toolbox.starters:
                start()
            face = server.build(program, toolbox)
            await face.run(incoming, outgoing, face.create_initialization_options())
            await anyio.sleep(0.05)  # the SDK's writer may still hold the last reply
            leave()
