"""One search: candidates from Qdrant by words and by meaning, then ranking and choosing."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fpga_mcp_core import ToolError, call, names
from vhdl_rag_mcp.index import words
from vhdl_rag_mcp.index.live import LiveIndex
from vhdl_rag_mcp.index.records import Passage
from vhdl_rag_mcp.index.repository import Repository
from vhdl_rag_mcp.index.shard import Scope
from vhdl_rag_mcp.index.window import Window
from vhdl_rag_mcp.search import ranking
from vhdl_rag_mcp.search.candidates import Candidates, Numbers
from vhdl_rag_mcp.search.hits import Hit, Pick, choose
from vhdl_rag_mcp.search.query import Query, understand
from vhdl_rag_mcp.settings import DEFAULT_MODEL, DOMAINS

BY_WORDS = 80
BY_MEANING = 40
# With fewer vectors than this, meaning would favour whatever happened to be embedded first.
_ENOUGH_VECTORS = 0.9
_WORTH_WAITING_FOR = 50  # Vectors: those of an edit that this very search has picked up.
_READS: dict[str, set[ranking.Reads]] = {
    "hybrid": {"words", "vectors", "place"},
    "bm25": {"words", "place"},
    "dense": {"vectors", "place"},
}
_SYMBOLS_SHOWN = 8


@dataclass
class Answer:
    mode: str
    notes: list[str]
    hits: list[Hit] = field(default_factory=list)
    confident: bool = False
    unit: str = ""  # The entity or module that the query names.


@dataclass
class _Space:
    name: str
    vector: list[float]
    domains: list[str]


def search(
    window: Window,
    repositories: Sequence[Repository],
    text: str,
    limit: int = 5,
    domain: str = "",
    symbols: Sequence[str] = (),
    mode: str = "hybrid",
) -> Answer:
    symbols = [symbol.strip() for symbol in symbols if symbol.strip()]
    text = text.encode(errors="replace").decode().strip() or " ".join(symbols)
    if not words.words(text):
        raise ToolError("EMPTY_QUERY", "The query has no words. Give a question or a name.")
    answer = Answer(mode, [note for note in map(_caveat, repositories) if note][:3])
    if mode != "bm25" and (reason := _why_no_vectors(window, repositories)):
        answer.mode = "bm25"
        answer.notes.append(f"Matched by words only. {reason}")
    spaces = _embed(window, text, domain) if answer.mode != "bm25" else []
    with window.index.lock:
        found = gather(window, repositories, text, domain, symbols, spaces, answer.mode, limit)
    if not found:
        if not any(window.index.shelves[repository.name].size for repository in repositories):
            answer.notes.append("No file is indexed: repository_status says what was skipped.")
        answer.notes += [f"No code that matches uses {' or '.join(symbols)}."] * bool(symbols)
        return answer
    measures = ranking.measure(found, _READS[answer.mode])
    scores = ranking.total(measures)
    picks = choose(found, scores, limit, symbols)
    answer.hits = [_hit(pick, window.repositories, symbols) for pick in picks]
    models = {model.name for model in list(window.embedder.models.values())}
    answer.confident = _is_confident(found, measures, models == {DEFAULT_MODEL})
    if found.query.name and not answer.confident:
        answer.notes += _spellings(found.query.name, window, repositories)
    declared = ranking.declaration(found.query, picks[0].passage)
    answer.unit = declared.name if declared.kind in ("entity", "module") else ""
    return answer


def gather(
    window: Window,
    repositories: Sequence[Repository],
    text: str,
    domain: str,
    symbols: Sequence[str],
    spaces: Sequence[_Space],
    mode: str,
    limit: int,
) -> Candidates | None:
    index, searched = window.index, [repository.name for repository in repositories]
    query = understand(text, [index.shelves[name] for name in searched])
    scope = Scope(
        searched if len(searched) < len(window.repositories) else None,
        [domain] if domain else None,
        _using(index, searched, symbols) if symbols else None,
    )
    passages: set[Passage] = set()
    if mode != "dense":
        passages.update(
            _best(index.match(query.terms(), scope, BY_WORDS + limit), BY_WORDS + limit)
        )
        if query.declared:
            passages.update(index.match(_declaring(query), scope, BY_WORDS))
        if query.file:
            passages.update(_openings(index, searched, query, scope))
    if scope.points is not None and len(passages) < limit:
        tokens = {words.term(token): 1.0 for it in symbols for token in words.tokens(it).split()}
        passages.update(index.match(tokens, scope, limit))
    similarity: dict[Passage, float] = {}
    for space in spaces:
        within = replace(scope, domains=space.domains if len(space.domains) < 3 else None)
        nearest = index.nearest(space.name, space.vector, within, BY_MEANING + limit)
        similarity |= _best(nearest, BY_MEANING + limit)
        if rest := [passage.point for passage in passages - similarity.keys()]:
            similarity |= index.nearest(space.name, space.vector, Scope(points=rest), len(rest))
    if not (passages := passages | similarity.keys()):
        return None
    top_rank = max(100, *(repository.config.rank for repository in repositories))
    return Candidates(
        query,
        sorted(passages, key=lambda p: (p.document.path, p.start_line, p.document.repository)),
        similarity,
        {domain: space.vector for space in spaces for domain in space.domains},
        {repository.name: repository.config.rank / top_rank for repository in repositories},
    )


def _declaring(query: Query) -> dict[int, float]:
    tokens = map(words.definition_token, query.declared)
    return {words.term(token): 1.0 if place else 9.0 for place, token in enumerate(tokens)}


def _openings(
    index: LiveIndex, repositories: Iterable[str], query: Query, scope: Scope
) -> list[Passage]:
    return [
        passage
        for document in index.documents(repositories)
        if query.is_about(document.path) and document.domain in (scope.domains or DOMAINS)
        for passage in document.passages[:3]
        if scope.points is None or passage.point in scope.points
    ][:BY_WORDS]


def _best(scored: dict[Passage, float], asked: int) -> dict[Passage, float]:
    """Without those tied for last place: which of them made the cut depends on history."""
    if len(scored) < asked:
        return scored
    last = min(scored.values()) + 1e-5
    above = {passage: score for passage, score in scored.items() if score > last}
    return above if len(above) > asked // 2 else scored


def _using(index: LiveIndex, repositories: Iterable[str], symbols: Sequence[str]) -> list[int]:
    wanted = [symbol.lower() for symbol in symbols]
    return [
        passage.point
        for document in index.documents(repositories)
        if any(symbol in document.names for symbol in wanted)
        for passage in document.passages
        if any(f" {symbol} " in passage.identifiers for symbol in wanted)
    ]


def _embed(window: Window, text: str, domain: str) -> list[_Space]:
    spaces: dict[str, _Space] = {}
    for each in [domain] if domain else DOMAINS:
        if model := window.embedder.models.get(each):
            if model.space not in spaces:
                spaces[model.space] = _Space(model.space, model.query(words.spell_out(text)), [])
            spaces[model.space].domains.append(each)
    return list(spaces.values())


def _why_no_vectors(window: Window, repositories: Sequence[Repository]) -> str:
    window.embedder.wait_for_stored()
    shelves = [window.index.shelves[repository.name] for repository in repositories]
    if window.embedder.models and 0 < sum(it.pending() for it in shelves) <= _WORTH_WAITING_FOR:
        call.wait(window.embedder.idle.wait, 0.3)
    size, pending = sum(it.size for it in shelves), sum(it.pending() for it in shelves)
    if pending <= (1 - _ENOUGH_VECTORS) * size:
        return ""
    later = "`sync-repositories` makes them" if call.is_last() else "they are being made"
    return window.embedder.problem or f"{pending} of {size} vectors are pending: {later}."


def _caveat(repository: Repository) -> str:
    if repository.error:
        state = "may be out of date" if repository.header.revision else "is not indexed"
        return f"{repository.name} {state}: see repository_status."
    if not repository.header.revision:
        return f"{repository.name} is still being indexed, and is left out."
    return f"{repository.name} is being updated." if repository.updating else ""


def _spellings(name: str, window: Window, repositories: Sequence[Repository]) -> list[str]:
    # Comparing is slow, so only with names that a slip of the finger could have led from.
    start, end = name[:3].lower(), name[-3:].lower()
    alike = {
        other
        for document in window.index.documents(repository.name for repository in repositories)
        for other in document.names.split("\n")
        if abs(len(other) - len(name)) < 3 and (other.startswith(start) or other.endswith(end))
    }
    nearest = difflib.get_close_matches(name.lower(), sorted(alike), cutoff=0.8)
    return [f"Nearest names: {names.listed(nearest)}."] if nearest else []


def _is_confident(found: Candidates, measures: dict[str, Numbers], default_model: bool) -> bool:
    """The thresholds doubt about one in fifteen questions whose answer is among the hits."""
    if found.query.file and any(found.query.is_about(it.path) for it in found.documents):
        return True
    if found.query.name:
        return bool(found.query.declared) or all(idea.occurs for idea in found.query.ideas)
    coverage = float(found.covered(found.in_text).max())
    # Each model has its own scale of similarity.
    if default_model and "meaning" in measures:
        return float(measures["meaning"].max()) + coverage / 2 >= 0.65
    return coverage >= 0.4


def _hit(pick: Pick, repositories: dict[str, Repository], symbols: Sequence[str]) -> Hit:
    passage, document = pick.passage, pick.passage.document
    repository = repositories[document.repository]
    asked = [symbol for symbol in symbols if f" {symbol.lower()} " in passage.identifiers]
    declared = [name for name, line, _ in passage.declarations() if pick.start <= line <= pick.end]
    return Hit(
        repository=repository.name,
        path=document.path,
        start_line=pick.start,
        end_line=pick.end,
        commit=repository.header.commit or None,
        uncommitted=document.path in repository.header.uncommitted,
        category=repository.config.category,
        language=document.language,
        kind=passage.kind,
        name=passage.name,
        breadcrumb=passage.breadcrumb,
        page=passage.page or None,
        symbols=list(dict.fromkeys(asked + declared))[:_SYMBOLS_SHOWN],
        score=round(pick.score, 2),
        also_in=pick.also_in[:_SYMBOLS_SHOWN],
        snippet=pick.snippet(),
    )
