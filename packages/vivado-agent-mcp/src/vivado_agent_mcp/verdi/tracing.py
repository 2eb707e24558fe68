"""What drives a signal, and what it drives."""

from dataclasses import dataclass
from pathlib import Path

from fpga_mcp_core import ToolError
from vivado_agent_mcp import programs
from vivado_agent_mcp.verdi import session


@dataclass(frozen=True)
class Connection:
    name: str
    """A driver's scope, or a load's own name."""
    file: Path | None
    line: int | None


def trace(signal: str) -> tuple[list[Connection], list[Connection]]:
    """Drivers and loads."""
    design = session.VERDI.design
    if not design.traceable:
        session.find(programs.environment("verdi"))
        raise ToolError(
            "NO_DESIGN",
            "A waveform has no connectivity, and Verdi has no design loaded. Call start_verdi with "
            "design_path: the simv.daidir of a `vcs -kdb` compile, or a file list.",
        )
    rows = session.value(["::design::trace", signal])
    if rows == "unknown":
        raise ToolError(
            "UNKNOWN_SIGNAL",
            f"The loaded design has no signal {signal[:200]!r}. Give its whole path from the top, "
            "as list_signals shows it, and check that the design compiled.",
        )
    # VCS records paths as it was given them, relative to where it wrote the database.
    folder = design.database.parent if design.database else Path.cwd()
    found: dict[str, list[Connection]] = {"driver": [], "load": []}
    for row in dict.fromkeys(rows.splitlines()):
        role, name, file, line = row.replace("npiUndefined", "").split("\t")
        number = int(line) if line.isdigit() else None
        found[role].append(Connection(name, folder / file if file else None, number))
    return found["driver"], found["load"]
