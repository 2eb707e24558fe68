"""Which signals a dump holds."""

from collections import Counter

from vivado_agent_mcp.waves.dump import Dump
from vivado_agent_mcp.waves.queries import Answer, counted, page
from vivado_agent_mcp.waves.trace import Window

_MOST_SCOPES = 12


def answer(
    dump: Dump, *, pattern: str, scope: str, at: str, radix: str, offset: int, limit: int
) -> Answer:
    found = dump.index.matching(pattern, scope)
    shown = found[offset : offset + limit]
    rows: list[Answer] = [{"name": signal.name} | signal.described() for signal in shown]
    if at:
        time = dump.moment(at)
        for row, trace in zip(rows, dump.sweep(shown, Window(time, time)), strict=True):
            row["value"] = trace.signal.show(trace.at(time), radix)
    result = page("signals", rows, len(found), offset, limit) | {"format": dump.reader.format}
    if "next_offset" in result and not offset:
        scopes = Counter(signal.name.rpartition(".")[0] for signal in found)
        outermost = sorted(scopes, key=lambda name: name.count("."))[:_MOST_SCOPES]
        result["scopes"] = {name: scopes[name] for name in outermost}
    summary = f"{dump.path.name} has {counted(len(found), 'signal')}"
    summary += (f" like {pattern[:200]!r}" if pattern else "") + (f" in {scope}" if scope else "")
    if not found and (pattern or scope):
        result |= dump.index.unknown((pattern or scope).strip("*?")).evidence
    return {"summary": f"{summary}."} | result
