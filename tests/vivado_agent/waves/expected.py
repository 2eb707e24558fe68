"""Checking a server's answers against the real dumps' `expected.json`."""

import json
import re

import pytest

from tests.support import SHARED
from vivado_agent_mcp.waves.times import seconds

_FILE = SHARED / "waveforms" / "expected.json"
DUMPS = json.loads(_FILE.read_text()) if _FILE.exists() else {"absent.vcd": {}}
VCDS = [name for name in DUMPS if name.endswith(".vcd")]


def check(client, path, expected):
    factor, unit = re.fullmatch(r"(\d+)(\w+)", expected["timescale"]).groups()

    def ticks(time):
        return None if time is None else seconds(time) / seconds(expected["timescale"])

    listing = client.call("list_signals", wave_path=path)["evidence"]
    assert listing["total"] == expected["signal_count"]
    assert listing["timescale"] == expected["timescale"]
    assert ticks(listing["end_time"]) == expected["end_time"]
    for signal in expected["signals"]:
        found = client.call("query_signal", signal=signal["name"], wave_path=path)["evidence"]
        assert (found["kind"], found["width"]) == (signal["kind"], signal["width"])
        assert found["change_count"] == signal["changes"]
        for field in {"first_time", "first_x", "first_x_after_known"} & set(signal):
            assert ticks(found[field]) == signal[field], (signal["name"], field)
        if "rising" in signal:
            assert (found["rising"], found["falling"]) == (signal["rising"], signal["falling"])
            assert found["toggle_count"] == signal["rising"] + signal["falling"]
        for sample in signal["value_at"]:
            at = f"{sample['time'] * int(factor)}{unit}"
            reply = client.call(
                "query_signal", signal=signal["name"], wave_path=path, at=at, radix="bin"
            )
            value = sample["value"]
            real = signal["kind"] == "real"
            assert reply["evidence"]["value"] == (pytest.approx(value, abs=1e-9) if real else value)
