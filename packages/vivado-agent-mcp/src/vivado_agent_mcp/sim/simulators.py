"""The commands that compile and run a testbench under each simulator."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from fpga_mcp_core import ToolError
from vivado_agent_mcp import programs, tcl
from vivado_agent_mcp.jobs import Step
from vivado_agent_mcp.jobs.commands import python
from vivado_agent_mcp.settings import EdaTool
from vivado_agent_mcp.sim import messages
from vivado_agent_mcp.sim.sources import File, Language, Sources, in_order
from vivado_agent_mcp.vivado import discovery

Name = Literal["ghdl", "icarus", "verilator", "vcs", "xsim"]

_PROBE = "agent_probe"
_XSIM_SCRIPT = Path(__file__).with_name("xsim.tcl")


@dataclass(frozen=True)
class Bench:
    sources: Sources
    top: str
    library: str
    folder: Path
    """Takes everything that is built."""
    cwd: Path
    wave: Path | None
    generics: Sequence[str] = ()
    plusargs: Sequence[str] = ()
    seed: int = 0
    stop_time: str = ""
    vhdl_2008: bool = True
    options: Sequence[str] = ()
    """For the compiler, or for the elaborator where there is one."""
    project: Path | None = None
    """Set where only Vivado can gather the sources, as it can those of IP."""

    def step(self, name: str, *argv: str | Path, cwd: Path | None = None) -> Step:
        return Step(name=name, argv=list(map(str, argv)), cwd=cwd or self.folder)

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (self.folder / name).write_text("\n".join([*lines, ""]), encoding="utf-8")
        return self.folder / name

    @property
    def verilog(self) -> list[Path]:
        return [file.path for file in self.sources.compiled_verilog]

    def refuse(self, simulator: str, in_sources: str, in_folder: str = "(?!)") -> None:
        """Paths that match these patterns, on which the simulator would fail without a reason."""
        paths = [(file.path, in_sources) for file in self.sources.files if file.language != "data"]
        for path, pattern in (*paths, (self.folder, in_folder)):
            if found := re.search(pattern, str(path)):
                fix = "Set XDG_STATE_HOME" if path == self.folder else "Rename it"
                message = f"{simulator} cannot take the {found[0]!r} in {path}. {fix}"
                raise ToolError("UNUSABLE_PATH", f"{message}, or use another simulator.")

    def probe(self, dump: bool = True, bound: bool = False) -> Path:
        """A module of ours beside the testbench, which dumps and keeps the stop time."""
        number = self.stop_time.rstrip("munpfs")
        unit = self.stop_time.removeprefix(number)
        lines = [f"`timescale 1{unit}/1{unit}"] if self.stop_time else []
        lines.append(f"module {_PROBE};")
        if self.wave and dump:
            path = self.wave.as_posix() if self.cwd != self.folder else self.wave.name
            lines.append(f'  initial begin $dumpfile("{path}"); $dumpvars(0, {self.top}); end')
        if self.stop_time:
            stop = f'$display("{messages.STOP_TIME}"); $finish;'
            lines.append(f"  initial begin #(64'd{number}); {stop} end")
        lines += ["endmodule", f"bind {self.top} {_PROBE} {_PROBE}();" if bound else ""]
        return self.write(f"{_PROBE}.sv", lines)


def _flagged(flag: str, values: Iterable[object]) -> list[str]:
    return [word for value in values for word in (flag, str(value))]


def _by_library(files: Iterable[File]) -> list[tuple[str, list[Path]]]:
    runs = groupby(files, key=lambda file: file.library)
    return [(library, [file.path for file in run]) for library, run in runs]


def ghdl(bench: Bench, program: Path) -> list[Step]:
    if bench.plusargs or bench.seed:
        message = "VHDL has no plusargs, test name or seed. Pass them as generics, such as SEED=1."
        raise ToolError("INVALID_ARGUMENTS", message)
    bench.refuse("GHDL", '"')
    # Vivado accepts the Synopsys packages and unprotected shared variables, so designs use them.
    common = ["--std=08" if bench.vhdl_2008 else "--std=93c", "-fsynopsys", "-frelaxed"]
    common += [f"--workdir={bench.folder}", f"-P{bench.folder}", "-Wno-hide", *bench.options]
    if bench.sources.of("verilog"):
        common.append("-Werror=binding")  # or a Verilog unit would be an empty box
    files = sorted(bench.sources.of("vhdl"), key=lambda file: file.library)
    steps = [
        bench.step("compile", program, "-i", *common, f"--work={library}", *paths)
        for library, paths in _by_library(files)
    ]
    unit = [*common, f"--work={bench.library}", bench.top]
    run = [*(f"-g{generic}" for generic in bench.generics), "--ieee-asserts=disable-at-0"]
    if bench.wave:
        run.append(f"--{'wave' if bench.wave.suffix == '.ghw' else 'vcd'}={bench.wave}")
    run += [f"--stop-time={bench.stop_time}"] if bench.stop_time else []
    return [
        *steps,
        bench.step("compile", program, "-m", *unit, cwd=bench.cwd),
        bench.step("run", program, "-r", *unit, *run, cwd=bench.cwd),
    ]


def icarus(bench: Bench, program: Path) -> list[Step]:
    bench.refuse("Icarus", '"', '"')
    sources, image = bench.sources, bench.folder / "bench.vvp"
    standard = "-g2005" if sources.is_plain_verilog else "-g2012"
    options = [standard, "-Y.sv", "-c", str(bench.write("bench.cmd", ["+timescale+1ns/1ps"]))]
    options += _flagged("-I", sources.includes) + _flagged("-y", sources.library_folders)
    options += _flagged("-D", sources.defines) + _flagged("-s", [_PROBE, bench.top])
    options += [*(f"-P{bench.top}.{generic}" for generic in bench.generics), *bench.options]
    run = [*bench.plusargs, *([f"+seed={bench.seed}"] if bench.seed else [])]
    run += ["-fst"] if bench.wave and bench.wave.suffix == ".fst" else []
    vvp = shutil.which("vvp", path=program.parent) or "vvp"
    return [
        bench.step("compile", program, "-o", image, *options, *bench.verilog, bench.probe()),
        bench.step("compile", *python("vivado_agent_mcp.sim.vvp", image)),
        # -n makes $stop an end instead of a prompt; -i keeps output that a kill would lose.
        bench.step("run", vvp, "-n", "-i", image, *run, cwd=bench.cwd),
    ]


def verilator(bench: Bench, program: Path) -> list[Step]:
    bench.refuse("Verilator", r"\$[\w({]", r"\$[\w({]|\s")  # it expands variables, and runs make
    options = ["--binary", "--assert", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-MMD"]
    options += ["-j", "0", "-MAKEFLAGS", "-s", "--timescale", "1ns/1ps", "--top-module", bench.top]
    if bench.wave:
        options += ["--trace-fst" if bench.wave.suffix == ".fst" else "--trace", "--trace-structs"]
    options += [*bench.sources.plus_options(), *(f"-G{g}" for g in bench.generics), *bench.options]
    options += ["+1364-2005ext+v"] if bench.sources.is_plain_verilog else []
    files = [*bench.verilog, bench.probe(bound=True)]
    seed = [f"+verilator+seed+{bench.seed}", f"+seed={bench.seed}"] if bench.seed else []
    return [
        bench.step("compile", program, *options, "-o", "bench", *files),
        bench.step(
            "run", bench.folder / "obj_dir" / "bench", *bench.plusargs, *seed, cwd=bench.cwd
        ),
    ]


def vcs(bench: Bench, program: Path) -> list[Step]:
    options = ["-full64", "-sverilog", "-debug_access+all", "-timescale=1ns/1ps"]
    options += ["-ntb_opts", "uvm-1.2"] if bench.sources.uses_uvm else []
    options += [f"-pvalue+{bench.top}.{generic}" for generic in bench.generics]
    options += [*bench.sources.plus_options(), *_flagged("-top", [bench.top, _PROBE])]
    run = [*bench.plusargs, *([f"+ntb_random_seed={bench.seed}"] if bench.seed else [])]
    fsdb = bench.wave if bench.wave and bench.wave.suffix == ".fsdb" else None
    if fsdb:
        dump = [
            tcl.command("fsdbDumpfile", fsdb),
            tcl.command("fsdbDumpvars", 0, bench.top, "+all"),
        ]
        options.append("-kdb")
        run += ["-ucli", "-do", str(bench.write("dump.tcl", [*dump, "run", "quit"]))]
    files = [*bench.verilog, bench.probe(dump=not fsdb)]
    return [
        bench.step("compile", program, *options, *bench.options, *files, "-o", "simv"),
        bench.step("run", bench.folder / "simv", *run, cwd=bench.cwd),
    ]


def xsim(bench: Bench, vivado: Path) -> list[Step]:
    def beside(name: str) -> Path:
        return vivado.resolve().with_name(name + vivado.suffix)

    def script(name: str, *commands: str) -> str:
        return bench.write(name, [_XSIM_SCRIPT.read_text(encoding="utf-8"), *commands]).name

    sources = bench.sources
    simulate = tcl.command(
        "simulate", bench.top, bench.wave or "", bench.stop_time, messages.STOP_TIME
    )
    run = _flagged("-testplusarg", (plusarg[1:] for plusarg in bench.plusargs))
    run += ["-sv_seed", str(bench.seed)] if bench.seed else []
    if bench.project:
        lists = bench.generics, sources.defines, run, bench.options
        load = tcl.command("load_project", bench.project, bench.top, *lists)
        batch = [str(vivado), "-mode", "batch", "-nolog", "-nojournal", "-source"]
        return [
            bench.step("compile", *batch, script("compile.tcl", load)),
            bench.step("run", *batch, script("run.tcl", load, simulate)),
        ]
    if bench.cwd != bench.folder:
        message = "xsim runs where it was built: leave cwd out, and list data files among sources."
        raise ToolError("INVALID_ARGUMENTS", message)

    uvm = ["-L", "uvm"] if sources.uses_uvm else []
    standard = ["--2008"] if bench.vhdl_2008 else []
    steps = [
        bench.step("compile", beside("xvhdl"), *standard, "--work", library, *paths)
        for library, paths in _by_library(in_order(sources.of("vhdl")))
    ]
    # Xilinx's Verilog primitives refer to a top-level module, glbl.
    glbl = vivado.resolve().parent.parent / "data" / "verilog" / "src" / "glbl.v"
    extra = [File(glbl, bench.library)] if bench.verilog and glbl.is_file() else []
    options = ["-sv", *uvm, *_flagged("-i", sources.includes), *_flagged("-d", sources.defines)]
    steps += [
        bench.step("compile", beside("xvlog"), *options, "--work", library, *paths)
        for library, paths in _by_library(sources.compiled_verilog + extra)
    ]
    libraries = [*dict.fromkeys(file.library for file in sources.files), "unisims_ver", "xpm"]
    options = ["-debug", "typical", "-timescale", "1ns/1ps", *uvm, *_flagged("-L", libraries)]
    options += [*_flagged("-generic_top", bench.generics), *bench.options]
    tops = [f"{bench.library}.{top}" for top in [bench.top, *(file.path.stem for file in extra)]]
    return [
        *steps,
        bench.step("compile", beside("xelab"), *options, *tops, "-s", "bench"),
        bench.step(
            "run", beside("xsim"), "bench", *run, "-tclbatch", script("run.tcl", simulate, "quit")
        ),
    ]


@dataclass(frozen=True)
class Simulator:
    name: Name
    tool: EdaTool
    program: str
    languages: tuple[Language, ...]
    formats: tuple[str, ...]
    """What it can dump, the best first."""
    steps: Callable[[Bench, Path], list[Step]]
    install: str

    def find(self) -> Path | None:
        if self.tool != "vivado":
            return programs.find(self.tool, self.program)
        try:
            return discovery.find().launcher
        except ToolError as error:
            if error.code != "VIVADO_NOT_FOUND":
                raise
            return None


SIMULATORS = [
    Simulator("ghdl", "ghdl", "ghdl", ("vhdl",), ("ghw", "vcd"), ghdl, "Install GHDL"),
    Simulator("vcs", "vcs", "vcs", ("verilog",), ("fsdb", "vcd"), vcs, "Put vcs on PATH"),
    Simulator(
        "icarus",
        "icarus",
        "iverilog",
        ("verilog",),
        ("fst", "vcd"),
        icarus,
        "Install Icarus Verilog",
    ),
    Simulator(
        "verilator",
        "verilator",
        "verilator",
        ("verilog",),
        ("vcd", "fst"),
        verilator,
        "Install Verilator 5",
    ),
    Simulator("xsim", "vivado", "vivado", ("vhdl", "verilog"), ("vcd",), xsim, "Set VIVADO_PATH"),
]
