"""Tools that report on the index and bring it up to date."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from fpga_mcp_core import Action, Envelope, Toolbox, call, names
from vhdl_rag_mcp.tools.window import current

if TYPE_CHECKING:
    from vhdl_rag_mcp.index.repository import Repository, Sync
    from vhdl_rag_mcp.index.window import Window

tools = Toolbox()

OneOrAll = Annotated[str, Field(description="A repository's name. Default: all of them.")]

_PATHS_SHOWN = 10


@tools.read_only
def repository_status(repository: OneOrAll = "") -> Envelope:
    """List the repositories, each with its state, indexed commit, last error and skipped files.

    Use to learn the repositories' names, or when a search misses what you expect. `searchable`
    means that words already match while vectors are pending. Name one to see more skipped files.
    """
    from vhdl_rag_mcp.index.window import catch_up

    window = current()
    if not window.repositories:
        return Envelope(summary=window.why_empty(), evidence={"repositories": []})
    chosen = window.named(repository)
    catch_up([it for it in chosen if it.first.done.is_set() or call.is_last()])
    window.embedder.wait_for_stored()
    examples = _PATHS_SHOWN if repository else 3 if len(chosen) == 1 else 0
    statuses = [_status(window, it, examples) for it in chosen]
    failed = [status["name"] for status in statuses if status["state"] == "error"]
    return _reply(
        window,
        names.listed([f"{status['name']} is {_in_words(status)}" for status in statuses]),
        {"repositories": statuses, "models": window.settings.embeddings.by_domain()},
        [Action(tool="sync_repositories", reason="Retry once the cause is fixed.")] * bool(failed),
    )


@tools.changing
def sync_repositories(repository: OneOrAll = "") -> Envelope:
    """Fetch the repositories now, and index the files that changed.

    Use after someone has pushed. Local edits need no sync: each search picks them up.
    """
    window = current()
    return _outcome(window, {it: it.request(fetch=True) for it in window.named(repository)})


@tools.changing
def reindex_repository(
    repository: Annotated[str, Field(description="The repository's name.")],
) -> Envelope:
    """Parse every file of one repository again.

    Use after installing vhdl_ls, or if its results look wrong. It stays searchable meanwhile.
    """
    window = current()
    window.parsers.retry_language_server()
    chosen = window.named(repository)
    return _outcome(window, {it: it.request(fetch=True, reparse=True) for it in chosen})


def _outcome(window: "Window", syncs: Mapping["Repository", "Sync"]) -> Envelope:
    for done, (repository, sync) in enumerate(syncs.items()):
        call.progress(done, len(syncs), f"Syncing {repository.name}")
        call.wait(sync.done.wait, call.remaining() - 3)
    # A command's process ends with its reply, so it cannot leave the vectors for later.
    window.embedder.needed.set()
    while call.is_last() and not window.embedder.idle.wait(0.2):
        shelves = window.index.shelves.values()
        total = sum(shelf.size for shelf in shelves)
        call.progress(total - sum(shelf.pending() for shelf in shelves), total, "Embedding")
    results, phrases = [], []
    for repository, sync in syncs.items():
        changes = {
            kind: [path for path, change in list(sync.changes.items()) if change == kind]
            for kind in ("added", "changed", "deleted")
        }
        counts = {kind: len(paths) for kind, paths in changes.items()}
        shown = {kind: paths[:_PATHS_SHOWN] for kind, paths in changes.items() if paths}
        status = _status(window, repository, examples=0)
        results.append(status | counts | {"paths": shown, "finished": sync.done.is_set()})
        said = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        if not sync.done.is_set():
            said = "still syncing"
        elif repository.error:
            said = f"failed: {repository.error.rstrip('.')}"
        phrases.append(f"{repository.name}: {said or 'up to date'}")
    waiting = not all(sync.done.is_set() for sync in syncs.values())
    reply = _reply(
        window,
        "; ".join(phrases),
        {"repositories": results},
        [Action(tool="repository_status", reason="See when the sync has finished.")] * waiting,
    )
    reply.state_changed = waiting or any(result["paths"] for result in results)
    if all(sync.done.is_set() and repository.error for repository, sync in syncs.items()):
        reply.ok, reply.error_code = False, "SYNC_FAILED"
    return reply


def _reply(window: "Window", said: str, evidence: dict[str, Any], then: list[Action]) -> Envelope:
    problems = (window.index.problem, window.embedder.problem, window.parsers.problem)
    changes = dict.fromkeys(list(window.embedder.notes.values()))
    notes = [note for note in (*window.notes, *problems, *changes) if note]
    return Envelope(
        summary=" ".join([f"{said}.", *notes]),
        evidence=evidence | {"notes": notes, "vhdl_ls": window.parsers.language_server_state},
        recommended_actions=then,
    )


def _status(window: "Window", repository: "Repository", examples: int) -> dict[str, Any]:
    indexing = not repository.first.done.is_set()
    with window.index.lock:
        shelf = window.index.shelves[repository.name]
        files, passages, pending = len(shelf.documents), shelf.size, shelf.pending()
        generated = sum(document.generated for document in shelf.documents.values())
        abridged = {it.path: it.abridged for it in shelf.documents.values() if it.abridged}
    state = "searchable" if pending else "ready"
    return {
        "name": repository.name,
        "state": "error" if repository.error else "indexing" if indexing else state,
        "path" if repository.config.path else "url": repository.place.origin,
        "ref": repository.config.ref or None,
        "category": repository.config.category,
        "priority": repository.config.rank,
        "indexed_commit": repository.header.commit or None,
        "uncommitted_files": len(repository.header.uncommitted),
        "syncing": repository.syncing,
        "last_sync": repository.last_sync or None,
        "last_sync_error": repository.error or None,
        "files": files,
        "generated_files": generated,
        "chunks": passages,
        "vectors_pending": pending,
        "skipped": _skipped(repository.skipped | abridged, examples),
    }


def _skipped(reasons: Mapping[str, str], examples: int) -> list[dict[str, Any]]:
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason].append(path)
    return [
        {"reason": reason, "count": len(its)} | ({"examples": its[:examples]} if examples else {})
        for reason, its in sorted(paths.items(), key=lambda item: -len(item[1]))
    ]


def _in_words(status: Mapping[str, Any]) -> str:
    if status["state"] == "error":
        return f"failing ({status['last_sync_error'].rstrip('.')})"
    if status["state"] == "searchable":
        return f"searchable, with {names.counted(status['vectors_pending'], 'vector')} pending"
    return (
        f"ready ({names.counted(status['files'], 'file')})"
        if status["state"] == "ready"
        else "indexing"
    )
