import pytest

from tests.support import connect

BUS = """\
$timescale 1ns $end
$scope module tb $end
$var reg 1 ! clk $end
$var reg 1 " valid $end
$var wire 1 # ready $end
$var reg 8 $ addr [8:1] $end
$var integer 32 % level $end
$var real 1 & gain $end
$var string 1 ' state $end
$scope module dut $end
$var wire 1 ! clk $end
$var wire 1 ( valid $end
$var reg 4 ) Count [3:0] $end
$var reg 8 * mem[2] [7:0] $end
$upscope $end
$upscope $end
$enddefinitions $end
#0
0!
0"
x#
b0 $
b0 %
r0.5 &
sIDLE '
0(
bx )
b0 *
#5
1!
#10
0!
0#
#15
1!
1"
b1000000 $
sBUSY '
#20
0!
#25
1!
b11111111111111111111111111111110 %
r1.5 &
#30
0!
#35
1!
1#
b1x0 *
#40
0!
x(
#45
1!
0"
bz $
sIDLE '
#50
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A server whose WAVE_DB is `BUS`."""
    folder = tmp_path_factory.mktemp("waves")
    (folder / "bus.vcd").write_text(BUS)
    with connect("vivado-agent-mcp", cwd=folder, env={"WAVE_DB": "bus.vcd"}) as connection:
        yield connection


@pytest.fixture
def bus():
    return BUS
