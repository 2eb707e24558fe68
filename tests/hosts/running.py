"""The servers as a person runs them: at a command line, or listening on loopback."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import EXAMPLE, environment

SERVERS = ("vivado-agent-mcp", "vhdl-rag-mcp")
PROGRAMS = Path(sys.executable).parent
TOKEN = "a-token-for-tests-only"

# For each server: a call that does real work on the example, and words of its summary.
ASK = {
    "vivado-agent-mcp": (
        "check_constraints",
        {"top_file": "rtl/top.vhd", "constraints": ["constraints/top.xdc"]},
        "top has 5 ports",
    ),
    "vhdl-rag-mcp": ("describe_unit", {"name": "sync_fifo"}, "8 ports"),
}
_DUMP = """$timescale 1ns $end $scope module tb $end $var wire 1 ! clk $end $upscope $end
$enddefinitions $end
#0\n0!\n#5\n1!\n#10\n0!
"""


def example_at(folder):
    """A copy of the example, with a waveform `clk.vcd` in which `tb.clk` toggles twice."""
    shutil.copytree(EXAMPLE, folder)
    (folder / "clk.vcd").write_text(_DUMP)
    return folder


def eventually(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def output(*command, **options):
    """What a command prints. It must succeed."""
    options |= {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run(command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_user(home, env=None):
    """An environment in which every host's settings are under `home`."""
    moved = {"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    path = {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    return environment(home, moved | path | (env or {}))


def run(server, *arguments, home, cwd=None, env=None):
    return subprocess.run(
        [PROGRAMS / server, *arguments],
        cwd=cwd or home,
        env=as_user(home, env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


@dataclass
class Listening:
    process: subprocess.Popen
    base: str
    path: str

    def url(self, token=TOKEN):
        return f"{self.base}/{token}{self.path}" if token else f"{self.base}{self.path}"


@contextmanager
def listening(command, transport, home, *arguments, token=TOKEN):
    with subprocess.Popen(
        [*command, "serve", "--transport", transport, *arguments],
        cwd=EXAMPLE,
        env=as_user(home, {"FPGA_MCP_TOKEN": token}),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            said = process.stderr.readline()
            address = re.search(r"(http://127\.0\.0\.1:\d+)/TOKEN(/\w+)", said)
            assert address, said
            yield Listening(process, *address.groups())
        finally:
            process.terminate()
