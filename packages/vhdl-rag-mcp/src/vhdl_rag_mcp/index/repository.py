"""One repository in one window: a thread that keeps the live index in step with its source."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from filelock import Timeout

from fpga_mcp_core import ToolError
from vhdl_rag_mcp.index.catalogue import Catalogue, Header
from vhdl_rag_mcp.index.live import LiveIndex
from vhdl_rag_mcp.index.parsers import Parsers
from vhdl_rag_mcp.index.storage import Place
from vhdl_rag_mcp.index.update import update
from vhdl_rag_mcp.settings import RepositorySettings, Settings
from vhdl_rag_mcp.sources.git import redact
from vhdl_rag_mcp.sources.mirror import FETCH_SECONDS, Mirror
from vhdl_rag_mcp.sources.model import Snapshot, SourceError
from vhdl_rag_mcp.sources.worktree import WorkTree

log = logging.getLogger(__name__)

CHECK_SECONDS = 1.0
_HEARTBEAT_SECONDS = 24 * 3600.0

Change = Literal["added", "changed", "deleted"]


@dataclass
class Sync:
    """A request to the thread, and then its outcome. Requests that wait are merged into one."""

    fetch: bool = False
    reparse: bool = False
    awaited: bool = False  # By searches: it is the first, or a check that one of them asked for.
    asked: float = field(default_factory=time.monotonic)
    done: threading.Event = field(default_factory=threading.Event)
    changes: dict[str, Change] = field(default_factory=dict)  # By path.


class Repository:
    def __init__(
        self,
        config: RepositorySettings,
        settings: Settings,
        index: LiveIndex,
        parsers: Parsers,
        after_sync: Callable[[Sync], None],
    ) -> None:
        self.config = config
        self.name = config.name
        self.place = Place.of(config, settings)
        self.source = (
            WorkTree(config.path, config.exclude, avoid=settings.data_dir / "sources")
            if config.path
            else Mirror(self.place.folder / "mirror.git", config.url, config.ref, config.exclude)
        )
        self.header = Header()  # Of what is searchable.
        self.skipped: dict[str, str] = {}
        self.error = ""
        self.last_sync = ""
        self.updating = False  # Files may have changed that are not searchable yet.
        self.first = Sync(fetch=True, awaited=True)
        self.settled = threading.Event()  # It has an index, or has failed to make one.
        self._listed = config in settings.repositories
        self._interval = settings.sync_interval
        self._catalogue = Catalogue(self.place.catalogue)
        self._index = index
        self._parsers = parsers
        self._after_sync = after_sync
        self._seen: Snapshot | None = None
        self._checked = self._fetched = time.monotonic()
        self._turn = threading.Condition()
        self._waiting: Sync | None = self.first
        self._running: Sync | None = None
        self._closed = False

    @property
    def syncing(self) -> bool:
        return bool(self._running or self._waiting)

    def start(self) -> None:
        threading.Thread(target=self._run, name=f"sync {self.name}", daemon=True).start()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._turn.notify()

    def request(self, fetch: bool = False, reparse: bool = False) -> Sync:
        with self._turn:
            sync = self._waiting = self._waiting or Sync()
            sync.fetch |= fetch
            sync.reparse |= reparse
            if not self.first.done.is_set():  # To the caller, the two are one.
                sync.changes = self.first.changes
            self._turn.notify()
            return sync

    def check(self) -> Sync | None:
        """Look for changes, at most once a second. Return the sync worth waiting for, if any."""
        with self._turn:
            if time.monotonic() - self._checked >= CHECK_SECONDS:
                self._checked = time.monotonic()
                self.request().awaited = True
            if self._running and (self._running.reparse or not self._running.awaited):
                return None
            return next((s for s in (self._waiting, self._running) if s and s.awaited), None)

    def _run(self) -> None:
        while sync := self._next():
            try:
                self._sync(sync)
            except Exception as error:
                if self._closed:
                    return
                self._seen = None
                problem = self._explain(error)
                if problem != self.error:
                    log.warning("%s: %s", self.name, problem)
                self.error = problem
            self.updating = False
            self._after_sync(sync)
            with self._turn:
                self._running = None
            self.settled.set()
            sync.done.set()

    def _next(self) -> Sync | None:
        with self._turn:
            while not self._waiting and not self._closed:
                rest = self._interval or _HEARTBEAT_SECONDS
                due_in = self._fetched + rest - time.monotonic()
                if not self._turn.wait(due_in) and not self._waiting:
                    self._waiting = Sync(fetch=bool(self._interval))
                    self._fetched = time.monotonic()
                    self.place.mark_used(self._listed)
            self._running, self._waiting = self._waiting, None
            return None if self._closed else self._running

    def _sync(self, sync: Sync) -> None:
        if sync.fetch:
            self._fetched = time.monotonic()
            self.place.mark_used(self._listed)
        # The last good index, which is no news, or another window's update.
        self._load(Sync() if sync is self.first else sync)
        if not sync.fetch and isinstance(self.source, Mirror):
            return
        if not sync.fetch and self._seen and self.source.snapshot() == self._seen:
            return
        with self.place.lock().acquire(timeout=2 * FETCH_SECONDS):
            try:
                self.source.fetch()
            except SourceError:
                # An upgrade or new filters begin a new catalogue, which the last fetch can fill.
                if not self.header.revision:
                    with suppress(SourceError):
                        self._update(sync)
                        self._load(sync)
                raise
            snapshot = self._update(sync)
        self._load(sync)
        self._seen = snapshot if all(entry.stamp for entry in snapshot.entries.values()) else None
        self.error = ""
        self.last_sync = datetime.now(UTC).isoformat(timespec="seconds")

    def _update(self, sync: Sync) -> Snapshot:
        snapshot = self.source.snapshot()
        self.updating = True
        prepare = partial(self._parsers.prepare, urgent=sync.awaited)
        update(self._catalogue, self.source, snapshot, self.config.domains, prepare, sync.reparse)
        return snapshot

    def _load(self, sync: Sync) -> None:
        revision = self._catalogue.header().revision
        if revision == self.header.revision:
            return
        self._seen = None
        held = self._index.shelves[self.name].documents
        difference = self._catalogue.difference(self.name, held)
        if not difference.header.revision:
            return  # Pruned or damaged: what we hold stays until the catalogue is made again.
        for path in difference.gone:
            self._index.remove(self.name, path)
            sync.changes[path] = "deleted"
        for document in difference.fresh:
            sync.changes[document.path] = "changed" if document.path in held else "added"
            self._index.put(document)
        self.header, self.skipped = difference.header, difference.skipped
        self.settled.set()

    def _explain(self, error: Exception) -> str:
        if isinstance(error, Timeout):
            return f"Another window holds {error.lock_file} and is not finishing. Close it."
        if isinstance(error, sqlite3.OperationalError | OSError):
            return (
                f"{str(error).rstrip('.')}, while indexing into {self.place.folder}. Check that "
                "its disk has room and that you may write there, or set another data_dir."
            )
        if not isinstance(error, SourceError | ToolError):
            log.exception("The sync of %s failed", self.name)
        return redact(str(error)) or repr(error)
