"""The manual's commands run, its links lead somewhere, and its settings files load."""

import re
import shlex

import pytest

from fpga_mcp_core import settings
from tests.support import ROOT
from tests.vivado_agent.build.bench import Bench
from tests.vivado_agent.build.test_gate import command
from vivado_agent_mcp import project_settings
from vivado_agent_mcp.gate.policy import Policy
from vivado_agent_mcp.settings import Settings

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def commands(page):
    return [shlex.split(line) for line in re.findall(r"(?m)^\$ (.*)", (ROOT / page).read_text())]


def test_the_commands_for_building_and_the_gate(tmp_path):
    bench = Bench(tmp_path)
    shown = commands("docs/building.md") + commands("docs/gate.md")
    assert len(shown) == 8
    for _, *words in shown:
        done = command(bench, *words)
        assert done.returncode == 0, (words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_settings_load():
    assert project_settings.section(ROOT / "configs", "gate", Policy).waivers[0].max_count == 4
    assert settings.load(Settings, ROOT / "configs" / "vivado-agent-user.toml") == Settings()
