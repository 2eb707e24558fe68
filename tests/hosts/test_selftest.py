import json

import pytest

from tests.hosts.running import SERVERS, run
from tests.support import EXAMPLE


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        ("vivado-agent-mcp", {"Vivado", "Verdi", "ghdl", "icarus", "verilator"}),
        ("vhdl-rag-mcp", {"git", "model", "vhdl_ls"}),
    ],
)
def test_it_shakes_hands_calls_and_gives_each_problem_a_fix(tmp_path, server, expected):
    done = run(server, "--selftest", "--json", home=tmp_path, cwd=EXAMPLE)
    assert done.returncode == 0, done.stdout
    probes = {probe["name"]: probe for probe in json.loads(done.stdout)["evidence"]["probes"]}
    assert expected <= set(probes)
    assert all(probes[name]["ok"] for name in ("handshake", "call", "data folder", "state folder"))
    assert all(probe["ok"] or probe["fix"] for probe in probes.values())


@pytest.mark.parametrize("server", SERVERS)
def test_it_fails_on_a_bad_setting_and_an_unusable_folder(tmp_path, server):
    settings = tmp_path / "config" / server.removesuffix("-mcp") / "config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("no_such_key = 1")
    (tmp_path / "state").touch()
    done = run(server, "--selftest", home=tmp_path, cwd=EXAMPLE)
    assert done.returncode == 1
    assert f"{settings}: no_such_key" in done.stdout
    assert "Fix: Set XDG_STATE_HOME" in done.stdout


@pytest.mark.parametrize("server", SERVERS)
def test_version(tmp_path, server):
    assert run(server, "--version", home=tmp_path).stdout.startswith(f"{server} 0.")
