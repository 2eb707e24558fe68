"""The `vivado-agent-mcp` program."""

from fpga_mcp_core import Program, Toolbox

BUILD: list[Toolbox] = []
WAVES: list[Toolbox] = []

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
