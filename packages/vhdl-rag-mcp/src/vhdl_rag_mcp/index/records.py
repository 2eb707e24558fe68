"""An indexed file and its passages, as the catalogue stores them and as a window holds them."""

import json
import sys
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Row(NamedTuple):
    """One file of a catalogue. A skipped file has only the first four fields."""

    path: str
    stamp: str
    blob_ids: str = ""  # Git's name for the content, and for it with LF line ends.
    skipped: str = ""
    domain: str = ""
    language: str = ""
    generated: bool = False
    abridged: str = ""  # Why only a part of it is searchable.
    text: bytes = b""
    outline: bytes = b"null"
    names: str = ""
    passages: bytes = b"[]"
    terms: bytes = b""  # The sparse vectors of all passages, end to end.
    weights: bytes = b""


@dataclass(slots=True, eq=False)
class Passage:
    """A chunk, ready to be searched."""

    document: "Document"
    start_line: int
    end_line: int
    kind: str
    name: str
    breadcrumb: str
    page: int
    identifiers: str  # Lower case, each between spaces.
    defines: str  # For each declaration its name, line and kind, between newlines.
    description: str  # What is embedded.
    title: "array[int]"  # The terms of the breadcrumb.
    terms: "array[int]"
    weights: "array[float]"
    point: int = -1  # Its id in this window's shard.

    def declarations(self) -> Iterator[tuple[str, int, str]]:
        for entry in self.defines.split("\n")[1:-1]:
            name, line, kind = entry.rsplit("\t", 2)
            yield name, int(line), kind


@dataclass(slots=True, eq=False)
class Document:
    repository: str
    path: str
    version: int
    blob_id: str
    domain: str
    language: str
    generated: bool
    abridged: str
    text: bytes
    outline: bytes
    names: str
    passages: list[Passage] = field(default_factory=list)
    sorted_terms: "NDArray[Any] | None" = None  # Of all its passages, once a query needs them.
    direction: "NDArray[Any] | None" = None  # The mean of their vectors, once all are there.

    @classmethod
    def of(cls, repository: str, version: int, row: Row) -> "Document":
        document = cls(
            repository,
            row.path,
            version,
            row.blob_ids.partition(" ")[0],
            row.domain,
            row.language,
            bool(row.generated),
            row.abridged,
            row.text,
            row.outline,
            row.names,
        )
        terms, weights = array("I", row.terms), array("f", row.weights)
        for start, end, kind, *facts, first, last in json.loads(row.passages):
            name, breadcrumb, page, identifiers, defines, description, title = facts
            place = (start, end, sys.intern(kind), name, sys.intern(breadcrumb), page)
            words = (identifiers, defines, description, array("I", title))
            vector = (terms[first:last], weights[first:last])
            document.passages.append(Passage(document, *place, *words, *vector))
        return document


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them: by newline alone, where a form feed starts none."""
    return text.removesuffix("\n").split("\n")
