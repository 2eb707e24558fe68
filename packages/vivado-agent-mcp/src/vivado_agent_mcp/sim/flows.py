"""The `[sim]` section of `vivado-agent.toml`: a team's own way to run its tests."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import model_validator

from fpga_mcp_core import ToolError
from vivado_agent_mcp import project_settings
from vivado_agent_mcp.jobs import Step
from vivado_agent_mcp.paths import existing
from vivado_agent_mcp.settings import FOLDERS, EdaTool, Section
from vivado_agent_mcp.sim.patterns import Pattern


class Flow(Section):
    """Paths are from the settings file. `{test}` and `{seed}` are filled in."""

    vunit: str = ""
    python: str = ""
    command: list[str] = []
    folder: str = "."
    setup: EdaTool | None = None
    test_arguments: list[str] = []
    seed_arguments: list[str] = []
    wave_arguments: list[str] = []
    results: str = ""
    """A JUnit file, or a folder of logs, that the command writes."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.vunit) == bool(self.command):
            raise ValueError("give either vunit (the path of run.py) or command")
        return self

    @property
    def takes_a_test(self) -> bool:
        return bool(self.vunit or self.test_arguments)

    def plan(
        self,
        root: Path,
        scratch: Path,
        env: Mapping[str, str],
        *,
        test: str,
        seed: int,
        waves: str,
        compile_only: bool,
    ) -> tuple[Step, Path | None, Path]:
        """The command, where its results will be, and the folder that its dumps go under."""
        folder = existing(root / self.folder, project_settings.NAME)
        for given, able, key in (
            (test, self.takes_a_test, "test_arguments"),
            (seed, self.seed_arguments, "seed_arguments"),
            (compile_only, self.vunit, "a flow of its own that only compiles"),
        ):
            if given and not able:
                message = f"This flow cannot do that: {project_settings.NAME} needs {key}."
                raise ToolError("INVALID_ARGUMENTS", message)
        extra = (self.test_arguments if test else []) + (self.seed_arguments if seed else [])
        extra += self.wave_arguments if waves else []
        extra = [word.replace("{seed}", str(seed)).replace("{test}", test) for word in extra]
        if self.command:
            step = Step(name="run", argv=[*self.command, *extra], cwd=folder)
            return step, root / self.results if self.results else None, folder

        script = existing(root / self.vunit, project_settings.NAME)
        # Kept between runs, so that VUnit compiles only what has changed.
        output = FOLDERS.cache / "vunit" / hashlib.sha256(bytes(script)).hexdigest()[:12]
        pythons = (shutil.which(name, path=env.get("PATH")) for name in ("python", "python3"))
        python = self.python or next(filter(None, pythons), "python")
        report = scratch / "results.xml"
        argv = [python, "-B", str(script), "--no-color", "-o", str(output), "-x", str(report)]
        argv += ["--gtkwave-fmt", waves] if waves and not self.wave_arguments else []
        argv += ["--compile"] if compile_only else []
        argv += [*extra, *(["--", test.replace("[", "[[]")] if test else [])]
        return Step(name="run", argv=argv, cwd=folder), None if compile_only else report, output


class Sim(Section):
    pass_pattern: Pattern = ""
    fail_pattern: Pattern = ""
    flows: dict[str, Flow] = {}


def load(folder: Path) -> Sim:
    return project_settings.section(folder, "sim", Sim)
