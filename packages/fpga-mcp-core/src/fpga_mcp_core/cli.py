"""The command line: every tool is also a command."""

import inspect
import sys
from typing import Annotated, Any

import typer

from fpga_mcp_core import call, readable
from fpga_mcp_core.envelope import Envelope, ToolError
from fpga_mcp_core.program import Program
from fpga_mcp_core.tool import Tool

_Half = Annotated[str, typer.Option("--tools", help="Serve only this set of tools.")]
_Json = Annotated[bool, typer.Option("--json", help="Print the result envelope as JSON.")]


def application(program: Program) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(invoke_without_command=True, help=_about(program))
    def main(
        context: typer.Context,
        version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
        tools: _Half = "",
    ) -> None:
        if version:
            print(program.name, program.version)
            raise typer.Exit
        if context.invoked_subcommand is None:
            serve(tools)

    @app.command()
    def serve(tools: _Half = "") -> None:
        """Serve MCP."""
        from fpga_mcp_core import stdio

        try:
            stdio.serve(program, tools)
        except ToolError as error:
            finish(error.envelope(), as_json=False)

    toolbox = program.toolbox()
    # Building a command costs milliseconds, so a call to one of them builds only that one.
    offered = {tool.name.replace("_", "-"): tool for tool in toolbox.commands + toolbox.tools}
    wanted = sys.argv[1].replace("_", "-") if sys.argv[1:] else ""
    for name, tool in ({sys.argv[1]: offered[wanted]} if wanted in offered else offered).items():
        app.command(name, help=tool.description)(_command(program, tool))
    return app


def _about(program: Program) -> str:
    sets = f" --tools takes {' or '.join(program.halves)}." if program.halves else ""
    return f"With no command, {program.name} serves MCP on standard input and output.{sets}"


def _command(program: Program, tool: Tool) -> Any:
    def command(as_json: bool, **arguments: Any) -> None:
        with (
            program.running(),
            readable.progress_line() as report,
            call.serving(call.Call(report=report, last=True)),
        ):
            reply = tool.run(arguments)
        finish(reply, as_json)

    keyword = inspect.Parameter.KEYWORD_ONLY
    declared = inspect.signature(tool.function).parameters
    has_star = any(parameter.kind is keyword for parameter in declared.values())
    parameters = [inspect.Parameter("as_json", keyword, default=False, annotation=_Json)]
    for name, field in tool.parameters.model_fields.items():
        positional = declared[name].kind is not keyword if has_star else field.is_required()
        form = typer.Argument if positional else typer.Option
        annotation = Annotated[field.annotation, form(help=field.description)]  # type: ignore[name-defined]
        parameters.append(declared[name].replace(kind=keyword, annotation=annotation))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def finish(reply: Envelope, as_json: bool) -> None:
    if as_json:
        typer.echo(reply.model_dump_json().encode())
    elif text := readable.render(reply):
        typer.echo(text, err=not reply.ok)
    raise typer.Exit(reply.exit_code or int(not reply.ok))
