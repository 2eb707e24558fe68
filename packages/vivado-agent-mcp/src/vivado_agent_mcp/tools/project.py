"""Tools that describe a project."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Toolbox, ToolError, names
from vivado_agent_mcp.flow import advice
from vivado_agent_mcp.tools import places
from vivado_agent_mcp.tools.places import ProjectPath
from vivado_agent_mcp.vivado import history, inputs, locating, state
from vivado_agent_mcp.vivado.project import Project, Source

tools = Toolbox()


@tools.read_only
def inspect_project(
    project_path: ProjectPath = "",
    max_files: Annotated[int, Field(description="For each list of files or runs.", ge=1)] = 25,
) -> Envelope:
    """Show a project's part, top, sources, IP, block designs and runs.

    Use first in a new project. With no .xpr, it lists the Tcl scripts that look as if they make
    one. Reads the disk, so Vivado need not be running.
    """
    try:
        project = places.project(project_path)
    except ToolError as error:
        if error.code != "NO_PROJECT" or not places.absolute(project_path).is_dir():
            raise
        return _scripts(places.absolute(project_path))
    build = places.any_run(str(project.path), "") if project.runs else None
    stands = f"; {build.name} is {build.state.state.replace('_', ' ')}" if build else ""
    return Envelope(
        summary=f"{project.path.name} (Vivado {project.version}) builds "
        f"{project.top or 'no top'} for {project.part}{stands}.",
        evidence={"project": _describe(project, max_files)},
        recommended_actions=advice.next_for(build) if build else [],
    )


@tools.resource("vivado://project/current")
def current_project() -> Envelope:
    """The open project, else the only one under the working directory."""
    return inspect_project()


def _scripts(folder: Path) -> Envelope:
    scripts = locating.build_scripts(folder)
    found = f"{names.counted(len(scripts), 'script')} may make one"
    return Envelope(
        summary=f"There is no .xpr in {folder}; {found}.",
        evidence={"project": None, "scripts": scripts[:30]},
        recommended_actions=[
            Action(
                tool="run_script",
                reason="It creates a project or synthesises a design. Read it first.",
                arguments={"script": str(script)},
            )
            for script in scripts[:3]
        ],
    )


def _describe(project: Project, most: int) -> dict[str, Any]:
    def of_sets(*kinds: str) -> list[Source]:
        return [it for s in project.filesets.values() if s.kind in kinds for it in s.sources]

    design = of_sets("DesignSrcs", "BlockSrcs")
    lists = {
        "sources": [source for source in design if source.kind not in ("IP", "BD")],
        "constraints": of_sets("Constrs"),
        "simulation_sources": of_sets("SimulationSrcs"),
        "ip": [source for source in design if source.kind == "IP"],
        "block_designs": [source for source in design if source.kind == "BD"],
    }
    # Every IP has an implementation run that nothing launches.
    runs = [run for run in project.runs.values() if run.is_synthesis or not run.is_ip]
    described = [
        {"name": run.name, "state": state.of_run(project, run).state}
        | (
            {"ip": True}
            if run.is_ip
            else {"current": run.is_current, "strategy": run.strategy.name}
        )
        for run in sorted(runs, key=lambda run: run.is_ip)
    ]
    past = [
        {"run_name": it.entry.run, "state": it.entry.state, "folder": it.folder}
        for it in history.builds(project)
        if it.holds(*history.BITSTREAMS)
    ]
    return {
        "name": project.path.stem,
        "path": project.path,
        "vivado_version": project.version,
        "part": project.part,
        "board": project.option("BoardPart"),
        "top": project.top,
        "simulation_top": project.simulation_set.top,
        **{name: [_file(it, project) for it in each[:most]] for name, each in lists.items()},
        "runs": described[:most],
        "counts": {name: len(each) for name, each in lists.items()}
        | {"runs": Counter(run["state"] for run in described)},
        "earlier_bitstreams": past[:3],
    }


def _file(source: Source, project: Project) -> dict[str, Any]:
    notes = {
        "library": source.library if source.library != project.option("DefaultLib") else "",
        "missing": not source.path.exists(),
        "disabled": source.disabled,
        "unused": source.unused,
    }
    facts = {"path": inputs.key(source.path, project.folder), "type": source.kind}
    return facts | {name: value for name, value in notes.items() if value}
