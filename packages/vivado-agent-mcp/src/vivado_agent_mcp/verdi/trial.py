"""What this server assumes of Verdi, tried on a small dump and design whose answers are known."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fpga_mcp_core import processes, text
from vivado_agent_mcp import programs, tcl
from vivado_agent_mcp.verdi import session, tracing
from vivado_agent_mcp.verdi.session import VERDI, Design
from vivado_agent_mcp.waves import client

Trial = tuple[str, Callable[[], str]]
"""An assumption, and a function that returns what contradicts it, if anything."""

_SECONDS = 120
_AWKWARD = 'a {b "c" $d [e] \\ Größe 复位'
_DESIGN = """module trial(input clk, output reg [3:0] q, output odd);
  always @(posedge clk) q <= 4'd5;
  assign odd = q[0];
endmodule
"""
_DUMP = """$timescale 1ps $end
$scope module trial $end
$var wire 1 ! clk $end
$var reg 4 " q [3:0] $end
$scope module inner $end
$var real 64 # gain $end
$upscope $end
$upscope $end
$enddefinitions $end
#0\n0!\nbx "\nr0.5 #\n#1000\n1!\nb101 "\n#2000\n0!\nb1z0 "\nr1.5 #\n#3000\n1!
"""


def _differs(seen: object, expected: object) -> str:
    return "" if seen == expected else f"expected {expected!r}, got {seen!r}"


def trials(folder: Path) -> list[Trial]:
    vcd, fsdb, source = folder / "trial.vcd", folder / "trial.fsdb", folder / "trial.v"
    vcd.write_text(_DUMP)
    source.write_text(_DESIGN)
    whole: dict[str, Any] = {"start": "", "end": "", "radix": "hex", "offset": 0, "limit": 10}

    def starts() -> str:
        _version, *missing = session.value(["::design::abilities"]).split()
        return _differs(missing, [])

    def text_survives() -> str:
        script = f"{tcl.command('puts', _AWKWARD)}; {tcl.command('set', 'a', _AWKWARD)}"
        reply = VERDI.ready().run(script, _SECONDS)
        return _differs((reply.result, reply.output.strip()), (_AWKWARD, _AWKWARD))

    def converts() -> str:
        env = programs.environment("verdi")
        converter = shutil.which("vcd2fsdb", path=session.find(env).parent) or "vcd2fsdb"
        try:
            done = subprocess.run(
                [converter, vcd.name, "-o", fsdb.name], cwd=folder, env=env, timeout=_SECONDS,
                stdin=subprocess.DEVNULL, capture_output=True, check=False,
            )  # fmt: skip
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        return "" if fsdb.exists() else text.decode(done.stdout + done.stderr)[-300:] or "no file"

    def lists() -> str:
        found = client.ask(
            "listing", fsdb, pattern="", scope="", at="", radix="hex", offset=0, limit=9
        )
        widths = {signal["name"]: signal["width"] for signal in found["signals"]}
        expected = {"trial.clk": 1, "trial.q": 4, "trial.inner.gain": None}
        return _differs((widths, found["end_time"]), (expected, "3ns"))

    def reads() -> str:
        found = client.ask("comparison", vcd, fsdb, signals=[], scope="", **whole)
        return _differs((found["compared"], found["first_difference"]), (3, None))

    def seeks() -> str:
        window: dict[str, Any] = whole | {"start": "1500ps", "end": "1800ps"}
        found = client.ask("history", fsdb, signal="q[2:1]", at="1500ps", edge="any", **window)
        return _differs((found["value"], found.get("since")), ("0x2", "1ns"))

    def traces() -> str:
        VERDI.load(Design(compile_options=("-sv", str(source), "-top", "trial")))
        ends = tracing.trace("trial.q")
        places = [{(end.file and end.file.name, end.line) for end in side} for side in ends]
        right = (source.name, 2) in places[0] and (source.name, 3) in places[1]
        return "" if right else f"expected a driver at line 2 and a load at line 3, got {ends}"

    def exits() -> str:
        pid = int(session.value(["pid"]))
        VERDI.stop()
        return f"process {pid} is still there" if processes.started_at(pid) else ""

    return [
        ("It starts headless, plays our script and has the NPI commands", starts),
        ("Text passes through its Tcl unchanged", text_survives),
        ("vcd2fsdb makes the FSDB for the next three trials", converts),
        ("NPI lists an FSDB's signals, widths and end time", lists),
        ("NPI gives every value, X, Z and reals included", reads),
        ("NPI seeks to the change before a time", seeks),
        ("debImport loads a design, whose drivers and loads have file and line", traces),
        ("It ends when told to, which frees the licence", exits),
    ]
