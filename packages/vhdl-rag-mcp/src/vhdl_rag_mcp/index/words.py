"""Text to search terms, the same way for code and for queries."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files

import qdrant_edge as edge

_HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
NAME = re.compile(rf"[{_HAN}]+|[^\W{_HAN}]+")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_UNSPACED = re.compile(f"[{_HAN}]")
_LONGEST = 80

_SPELLED_OUT = {
    short: tuple(long.split())
    for long, shorts in tomllib.loads(
        files(__package__).joinpath("abbreviations.toml").read_text("utf-8")
    ).items()
    for short in shorts.split()
}

TYPICAL_LENGTH = 150
# No stop words: `we`, `re`, `in` and `do` are signal names.
BM25 = edge.Bm25(
    edge.Bm25Config(
        tokenizer=edge.TokenizerType.Whitespace,
        stopwords=edge.StopwordsSet(),
        avg_len=TYPICAL_LENGTH,
    )
)


@lru_cache(20_000)
def parts(name: str) -> tuple[str, ...]:
    """`wrPtr_i` gives write, pointer, i. Chinese, which has no spaces, gives each adjacent pair."""
    if _UNSPACED.match(name):
        return tuple(name[start : start + 2] for start in range(max(1, len(name) - 1)))
    if len(name) > _LONGEST:
        return ()
    pieces = (piece.lower() for piece in _PART.findall(unicodedata.normalize("NFKC", name)))
    return tuple(word for piece in pieces for word in _SPELLED_OUT.get(piece, (piece,)))


@lru_cache(20_000)
def tokens(name: str) -> str:
    """Its parts, and the whole too where that is something else."""
    if _UNSPACED.match(name):
        return " ".join((*parts(name), *name))
    lower = name.lower()
    split = parts(name)
    if lower in _SPELLED_OUT or split == (lower,) or not split:
        return " ".join(split)
    # `i2c` and `axi4` are words, which a name such as `i2c_master` must be found by.
    mixed = [p for p in lower.split("_") if p != lower and not p.isalpha() and not p.isdigit()]
    return " ".join((*split, *filter(None, mixed), lower))


def words(text: str) -> list[str]:
    return [word for name in NAME.findall(text) for word in parts(name)]


def tokenize(text: str) -> str:
    return " ".join(map(tokens, NAME.findall(text)))


@lru_cache(20_000)
def term(token: str) -> int:
    """The index of a token's stem in a sparse vector."""
    return BM25.embed_query(token).indices[0]


def definition_token(name: str) -> str:
    """What marks the passages that declare `name`. The brackets keep it from being stemmed."""
    return f"[{name.lower()}]"
