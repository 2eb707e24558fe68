from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fpga_mcp_core import ToolError
from vivado_agent_mcp.waves import client as waves


def test_a_question_that_outlasts_its_call_is_picked_up_by_the_next(bus, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "a.vcd").write_text(bus)
    before = set(psutil.Process().children())

    def ask(word, patience):
        arguments = {"words": [word], "scope": "", "time": "5ns", "patience": patience}
        return waves.ask("suspects", tmp_path / "a.vcd", **arguments)["signals"]

    try:
        with pytest.raises(ToolError, match="Repeat the same call"):
            ask("clk", 0)
        worker = set(psutil.Process().children()) - before
        assert ask("clk", 30) == ["tb.clk"]
        assert set(psutil.Process().children()) - before == worker
        waves.stop()
        with pytest.raises(ToolError):
            ask("clk", 0)
        assert ask("ready", 30) == ["tb.ready"], "not the abandoned question's answer"
    finally:
        waves.stop()


def test_calls_at_once_each_get_their_own_answer(client):
    def value(time):
        return client.call("query_signal", signal="clk", at=f"{time}ns")["evidence"]["value"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(value, range(48))) == [str(time // 5 % 2) for time in range(48)]
