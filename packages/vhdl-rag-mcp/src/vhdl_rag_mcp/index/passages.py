"""A parsed file to what search needs of it: each chunk's weighted terms and its description."""

import json
import re
from array import array
from pathlib import PurePosixPath

from vhdl_rag_mcp.index import words
from vhdl_rag_mcp.index.records import Row, split_lines
from vhdl_rag_mcp.parsing.model import Chunk, Parsed

_DESCRIPTION_WORDS = 48
_LEGAL = re.compile(
    r"copyright|spdx|licen[cs]e|warrant|all rights reserved|\bauthors?\b|\S+@\S+|https?:", re.I
)


def complete(row: Row, parsed: Parsed) -> Row:
    if parsed.skipped:
        return row._replace(skipped=parsed.skipped)
    lines = split_lines(parsed.text)
    terms, weights, passages = array("I"), array("f"), []
    for chunk in parsed.chunks:
        body = "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
        vector = words.BM25.embed_document(searchable_text(row.path, chunk, body))
        first = len(terms)
        terms.extend(vector.indices)
        weights.extend(vector.values)
        defines = "".join(f"{name} {at.line} {at.kind}\n" for name, at in chunk.defines.items())
        passages.append(
            (
                *(chunk.start_line, chunk.end_line, chunk.kind, chunk.name, chunk.breadcrumb),
                chunk.page,
                f" {' '.join(chunk.identifiers).lower()} ",
                f"\n{defines}",
                describe(row.path, chunk, parsed),
                *(first, len(terms)),
            )
        )
    return row._replace(
        domain=parsed.domain,
        language=parsed.language,
        generated=parsed.generated,
        abridged=parsed.abridged,
        text=parsed.text.encode(errors="replace"),
        outline=_json(parsed.outline),
        names="\n".join(sorted(parsed.names)),
        passages=_json(passages),
        terms=terms.tobytes(),
        weights=weights.tobytes(),
    )


def searchable_text(path: str, chunk: Chunk, body: str) -> str:
    """A field weighs more in BM25 by being repeated."""
    fields = (path, chunk.breadcrumb, chunk.name, chunk.comments, body)
    return " ".join((*map(words.tokenize, fields), *map(words.definition_token, chunk.defines)))


def describe(path: str, chunk: Chunk, parsed: Parsed) -> str:
    """Where it is, what it says and what it names, in plain words.

    A model of English reads this better than code, and in a fraction of the time.
    """
    place = dict.fromkeys(words.words(f"{PurePosixPath(path).stem} {chunk.breadcrumb}"))
    prose = " ".join(line for line in chunk.comments.split("\n") if not _LEGAL.search(line))
    said = words.words(prose[:1000])
    named = dict.fromkeys(words.words(" ".join(chunk.identifiers)))
    rest = [word for word in named if len(word) > 2 and word not in place and word not in said]
    return " ".join([*place, ":", *said, *rest][:_DESCRIPTION_WORDS])


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
