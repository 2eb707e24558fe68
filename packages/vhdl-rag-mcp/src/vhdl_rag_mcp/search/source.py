"""Lines of a file that the index holds. Nothing else on the disk can be reached from here."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fpga_mcp_core import Action, ToolError, names, text
from vhdl_rag_mcp.index.records import Document, split_lines
from vhdl_rag_mcp.index.repository import Repository
from vhdl_rag_mcp.index.window import Window
from vhdl_rag_mcp.sources.model import blob_id
from vhdl_rag_mcp.sources.worktree import WorkTree

DEFAULT_CHARACTERS = 7_000
MAX_CHARACTERS = 200_000


class Excerpt(NamedTuple):
    repository: str
    path: str
    start_line: int
    end_line: int
    total_lines: int
    commit: str | None
    uncommitted: bool
    changed_since_indexed: bool
    text: str


def find(
    window: Window, repositories: Sequence[Repository], path: str
) -> tuple[Repository, Document]:
    """Take a path within its repository, or an absolute one such as a build message gives."""
    found = []
    for repository in repositories:
        inside = _within(repository, path)
        if document := window.index.shelves[repository.name].documents.get(inside):
            found.append((repository, document))
    if len(found) == 1:
        return found[0]
    if found:
        owners = [repository.name for repository, _ in found]
        message = f"{names.listed(owners)} each have {path}. Name one as `repository`."
        raise ToolError("AMBIGUOUS_PATH", message, [_reading(doc) for _, doc in found[:5]])
    for repository in repositories:
        if reason := repository.skipped.get(_within(repository, path)):
            raise ToolError("NOT_INDEXED", f"{path} is not indexed ({reason}), so it is not read.")
    documents = window.index.documents(repository.name for repository in repositories)
    error = names.unknown("indexed file", path, {document.path for document in documents})
    error.code = "NOT_INDEXED"
    error.actions = [_reading(d) for d in documents if d.path in error.evidence["nearest"][:1]]
    raise error


def read(repository: Repository, document: Document, start_line: int, end_line: int) -> Excerpt:
    content = document.text.decode()
    changed = False
    if isinstance(repository.source, WorkTree):
        try:
            data = repository.source.read(document.path)
        except OSError:
            changed = True
        else:
            changed = blob_id(data) != document.blob_id
            if changed and document.language != "pdf":
                content = text.decode(data)
    lines = split_lines(content)
    if start_line > len(lines):
        message = f"{document.path} has {names.counted(len(lines), 'line')}, so no {start_line}."
        raise ToolError("BAD_RANGE", message)
    most = room = MAX_CHARACTERS if end_line else DEFAULT_CHARACTERS
    shown: list[str] = []
    for line in lines[start_line - 1 : end_line or None]:
        room -= len(line) + 1
        if room < 0 and shown:
            break
        shown.append(line)
    return Excerpt(
        repository.name,
        document.path,
        start_line,
        start_line + len(shown) - 1,
        len(lines),
        repository.header.commit or None,
        bool(repository.header.commit)
        and (changed or document.path in repository.header.uncommitted),
        changed,
        text.clip("\n".join(shown), most),
    )


def _within(repository: Repository, path: str) -> str:
    root = repository.config.path
    if root and Path(path).is_absolute() and "\0" not in path:
        real = Path(path).resolve()
        if real.is_relative_to(root):
            return real.relative_to(root).as_posix()
    return path.replace("\\", "/").removeprefix("./")


def _reading(document: Document) -> Action:
    arguments = {"repository": document.repository, "path": document.path}
    return Action(
        tool="get_source", reason=f"Read it in {document.repository}.", arguments=arguments
    )
