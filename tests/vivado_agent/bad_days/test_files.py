"""Files as people save and name them."""

import pytest

from tests.support import connect, require
from tests.vivado_agent.build.bench import complete
from tests.vivado_agent.waves.conftest import BUS

SAVED = [("utf-8", "é"), ("utf-8-sig", "é"), ("utf-16", "é"), ("latin-1", "Größe"), ("gbk", "设计")]
VERILOG = 'module tb; reg a = 0; initial begin #5 $display("TEST PASSED"); $finish; end endmodule\n'
VHDL = """\
entity tb is end;
architecture a of tb is begin process begin report "TEST PASSED"; wait; end process; end;
"""


@pytest.fixture
def server(tmp_path):
    with connect("vivado-agent-mcp", tmp_path) as client:
        yield client


def save(path, content, encoding):
    """With Windows line ends, and the trailing blanks gone as a commit hook leaves it."""
    path.write_bytes("\r\n".join(map(str.rstrip, content.split("\n"))).encode(encoding))


def test_a_whole_project_in_each_encoding(bench, client):
    bench.route(client)
    complete(client, "generate_bitstream")
    client.call("stop_vivado")
    (bench.folder / "vivado-agent.toml").write_text("[gate.margins]\nhold = 9\n")

    def answers():
        gate = client.call("check_build_readiness")["evidence"]
        kinds = ("utilization", "drc", "methodology", "cdc", "clock_interaction", "clocks")
        return [
            [check for check in gate["checks"] if check["name"] != "freshness"],
            *(client.call("get_report", kind=kind)["evidence"] for kind in kinds),
            *(client.call(tool)["evidence"] for tool in ("inspect_project", "check_constraints")),
            *(client.call(tool)["evidence"] for tool in ("diagnose_run", "analyze_timing")),
        ]

    expected = answers()
    comments = {".xpr": "<!-- {} -->", ".xdc": "# {}", ".toml": "# {}", ".vhd": "-- {}"}
    comments |= {".log": "{}", ".rpt": "\n{}"}
    clean = {it: it.read_text() for it in bench.folder.rglob("*") if it.suffix in comments}
    for encoding, word in SAVED:
        for path, content in clean.items():
            save(path, f"{content}{comments[path.suffix].format(word)}\n", encoding)
        assert answers() == expected, encoding
    shouting = bench.xpr.rename(bench.xpr.with_suffix(".XPR"))
    assert client.call("inspect_project")["evidence"]["project"]["path"] == str(shouting)


@pytest.mark.parametrize(("encoding", "word"), SAVED)
def test_results_and_dumps_in_each_encoding(server, tmp_path, encoding, word):
    save(tmp_path / "A.LOG", f"{word}\nERROR: sum is wrong\n", encoding)
    case = f'<testcase name="b"><failure message="no"/></testcase><!-- {word} -->'
    save(tmp_path / "B.XML", f"<testsuite>\n{case}\n</testsuite>\n", encoding)
    assert server.call("diagnose_sim", log_path=".")["evidence"]["tests"]["failed"] == 2

    for content, toggles in (BUS, 9), (BUS.partition("#45")[0] + "#45\n1", 8):
        save(tmp_path / "C.VCD", f"$comment {word} $end\n{content}", encoding)
        found = server.call("query_signal", signal="clk", wave_path="C.VCD")["evidence"]
        assert (found["toggle_count"], "truncated" in found) == (toggles, toggles == 8)


def test_sources_and_file_lists_in_each_encoding(server, tmp_path):
    require("iverilog")
    (tmp_path / "TB.SV").write_text(VERILOG)
    for encoding, word in SAVED:
        save(tmp_path / "ALL.F", f"// {word}\nTB.SV \\\n+define+A\n", encoding)
        assert server.call("run_sim", file_list="ALL.F")["evidence"]["verdict"] == "PASSED"
    for encoding, says in ("utf-16", "Save it as UTF-8"), ("gbk", "PASSED"):
        save(tmp_path / "TB.SV", f"{VERILOG}// 设计\n", encoding)
        assert says in server.call("run_sim", file_list="ALL.F")["summary"]
    require("ghdl")
    save(tmp_path / "TB.VHD", VHDL, "utf-8-sig")
    assert "save it without one" in server.call("run_sim", sources=["TB.VHD"])["summary"]


@pytest.mark.parametrize(
    ("program", "simulator", "name", "content", "impossible"),
    [
        ("iverilog", "icarus", "-t b.sv", VERILOG, 'a"b'),
        ("ghdl", "ghdl", "-t b.vhd", VHDL, 'a"b'),
    ],
)
def test_awkward_names_in_a_simulation(tmp_path, program, simulator, name, content, impossible):
    require(program)
    folder = tmp_path / "-my [v2] $HOME 'q' 设计"
    (folder / impossible).mkdir(parents=True)
    for place in (folder, folder / impossible):
        (place / name).write_text(content)
    with connect("vivado-agent-mcp", folder, home=folder / "home") as client:
        for source in (name, f"*{name[-3:]}"):
            ran = client.call("run_sim", sources=[source], simulator=simulator)
            assert ran["evidence"]["verdict"] == "PASSED", ran
        refused = client.call("run_sim", sources=[impossible], simulator=simulator)
        assert refused["error_code"] == "UNUSABLE_PATH"


def test_verilator_says_which_names_it_cannot_take(tmp_path):
    require("verilator")
    for name in ("$HOME.sv", "tb.sv"):
        (tmp_path / name).write_text(VERILOG)
    with connect("vivado-agent-mcp", tmp_path, home=tmp_path / "my home") as client:
        for name, fix in ("$HOME.sv", "Rename it"), ("tb.sv", "Set XDG_STATE_HOME"):
            assert fix in client.call("run_sim", sources=[name], simulator="verilator")["summary"]


def test_awkward_names_in_a_dump(server, tmp_path):
    names = ["\\a$b", "données", "-neg", 'q"x', "数据", "\\gen[0].u/x", "a*b"]
    codes = dict(zip("ABCDEFG", names, strict=True))
    dump = tmp_path / "-my [v2] $HOME 'q' 设计.vcd"
    dump.write_text(
        "".join(f"$var wire 1 {code} {name} $end\n" for code, name in codes.items())
        + "$enddefinitions $end\n#0\n"
        + "".join(f"0{code}\n" for code in codes)
        + "".join(f"#{time}\n1{code}\n" for time, code in enumerate(codes, 1)),
        encoding="utf-8",
    )
    for time, name in enumerate(names, 1):
        history = server.call("query_signal", signal=name, wave_path=dump, at="7ns")["evidence"]
        events = server.call("find_events", condition=f"`{name}` == 1", wave_path=dump)["evidence"]
        assert history["since"] == events["events"][0]["time"] == f"{time}ns"
        plot = server.call("plot_waveform", signals=[name], wave_path=dump)["evidence"]
        assert plot["signals"] == [name]


def test_a_run_with_an_awkward_name(bench, client):
    name = "impl [2] $x 'é'"
    bench.xpr.write_text(bench.xpr.read_text().replace("impl_1", name), encoding="utf-8")
    bench.route(client)
    assert complete(client, "generate_bitstream", run_name=name)["evidence"]["run_name"] == name


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("diagnose_sim", {"log_path": "~nobody_here/a"}),
        ("diagnose_run", {"project_path": "~nobody_here/a"}),
        ("run_sim", {"sources": ["~nobody_here/a"]}),
    ],
)
def test_a_tilde_that_names_no_user(server, tool, arguments):
    assert server.call(tool, **arguments)["error_code"] == "NO_SUCH_PATH"
