"""The parameters that say which project and run a tool is about, and what they resolve to."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from fpga_mcp_core import ToolError
from vivado_agent_mcp import stored
from vivado_agent_mcp.paths import absolute
from vivado_agent_mcp.vivado import locating
from vivado_agent_mcp.vivado import project as projects
from vivado_agent_mcp.vivado.build import Build
from vivado_agent_mcp.vivado.console import console
from vivado_agent_mcp.vivado.project import Project

ProjectPath = Annotated[
    str,
    Field(
        description="An .xpr, or a folder holding one. "
        "Default: the open project, else the only one under the working directory."
    ),
]
BuildPath = Annotated[
    str,
    Field(
        description="An .xpr or a folder holding one; or a Vivado log, or the output folder of a "
        "non-project flow. Default: the open project, else the only one under the working folder."
    ),
]
RunName = Annotated[str, Field(description="Such as impl_1. Default: the project's current run.")]


def existing_file(path: str) -> Path:
    if not absolute(path).is_file():
        raise ToolError("NO_SUCH_PATH", f"{absolute(path)} is not a file. Check the path.")
    return absolute(path)


def project(project_path: str) -> Project:
    if not project_path and console.running and console.project_path:
        return projects.read(console.project_path)
    return projects.read(locating.project_file(absolute(project_path)))


def implementation(project_path: str, run_name: str) -> Build:
    """An implementation run, or what a flow without a project left."""
    return _loose(project_path) or _named(project(project_path), run_name, implementation=True)


def any_run(project_path: str, run_name: str) -> Build:
    """By default, the run where the build now stands."""
    return _loose(project_path) or _named(project(project_path), run_name, implementation=False)


def _named(found: Project, run_name: str, implementation: bool) -> Build:
    if run_name and not implementation:
        return Build.of(found, found.run(run_name))
    build = Build.of(found, found.implementation(run_name))
    if implementation or build.state.state != "not_started":
        return build
    active = [it for it in build.prerequisites if it.state.live or it.state.broken]
    parent = build.parent or build
    return active[0] if active and parent.state.state == "not_started" else parent


def _loose(project_path: str) -> Build | None:
    place = absolute(project_path)
    if project_path and place.is_file() and place.suffix.lower() != ".xpr":
        if not _is_log(place):
            message = f"{place} is neither an .xpr nor a Vivado log. Give one of those."
            raise ToolError("NOT_A_LOG", message)
        return Build(place)
    if not place.is_dir() or (not project_path and console.project_path):
        return None
    logs = [log for log in place.glob("*") if log.suffix.lower() in (".log", ".vdi", ".vds")]
    logs = [log for log in logs if ".backup." not in log.name and _is_log(log)]
    if not logs or any(locating.files_under(place, ".xpr")):
        return None
    return Build(max(logs, key=stored.modified))


def _is_log(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16).replace(b"\0", b"")
    signs = (b"Vivado v", b"INFO: [", b"WARNING: [", b"ERROR: ")
    return path.name in ("runme.log", "job.log") or any(sign in start for sign in signs)
