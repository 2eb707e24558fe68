import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import EXAMPLE, connect


@pytest.fixture(scope="module")
def client():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for VUnit
    with connect("vivado-agent-mcp", env={"PATH": path}) as connection:
        yield connection


@pytest.fixture
def example(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / "my désign"))


@pytest.fixture
def broken(example):
    """The example with a register left out of the reset in each language."""
    for name, reset in ("uart_rx.vhd", "framing_error <= '0';"), ("sync_fifo.sv", "wr_ptr <= '0;"):
        source = example / "rtl" / name
        assert reset in source.read_text()
        source.write_text(source.read_text().replace(reset, ""))
    return example
