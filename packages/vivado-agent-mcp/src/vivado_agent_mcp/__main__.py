"""The `vivado-agent-mcp` program."""

from fpga_mcp_core import Program, Toolbox
from vivado_agent_mcp.tools import sim, verdi, waves

BUILD: list[Toolbox] = []
WAVES: list[Toolbox] = [sim.tools, waves.tools, verdi.tools]

PROGRAM = Program(
    name="vivado-agent-mcp",
    instructions="",
    toolboxes=BUILD + WAVES,
    halves={"build": BUILD, "waves": WAVES},
)


def main() -> None:
    PROGRAM.main()


if __name__ == "__main__":
    main()
