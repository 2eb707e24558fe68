"""The `[gate]` section of `vivado-agent.toml`: waivers, margins and stricter rules."""

import json
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from vivado_agent_mcp.gate.findings import Finding
from vivado_agent_mcp.settings import Section

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Waiver(Section):
    id: Words
    object: Words = "*"
    max_count: int = Field(default=1, ge=1)
    reason: Words

    def covers(self, finding: Finding) -> bool:
        pattern = self.object.replace("[", "[[]")  # brackets are bus indices, not classes
        same_id = self.id.removeprefix("DRC ") == finding.id.removeprefix("DRC ")
        return finding.waivable and same_id and fnmatchcase(finding.object, pattern)

    def __str__(self) -> str:
        return f"{self.id} on {self.object}"


class Policy(Section):
    fail_on: list[str] = []
    """Checks or finding ids whose warnings fail."""
    margins: dict[
        Literal["setup", "hold", "pulse_width", "bus_skew"], Annotated[float, Field(ge=0)]
    ] = {}
    waivers: list[Waiver] = []

    def apply(
        self, found: dict[str, list[Finding]]
    ) -> tuple[dict[str, list[Finding]], dict[int, int]]:
        """The findings, raised or waived, and how many each waiver (by position) matched."""
        matched = {
            position: sum(it.count for each in found.values() for it in each if waiver.covers(it))
            for position, waiver in enumerate(self.waivers)
        }
        holding = [it for at, it in enumerate(self.waivers) if matched[at] <= it.max_count]

        def judged(check: str, finding: Finding) -> Finding:
            if any(waiver.covers(finding) for waiver in holding):
                return replace(finding, status="waived")
            # A report that is yet to be made must not block the launch that makes it.
            if (
                finding.status == "warn"
                and not finding.report
                and {check, finding.id} & {*self.fail_on}
            ):
                return replace(finding, status="fail")
            return finding

        return {name: [judged(name, it) for it in each] for name, each in found.items()}, matched


def stanza(findings: Iterable[Finding]) -> str:
    """What a person would add to waive these. It is invalid until they write a reason."""
    by_id: dict[str, list[Finding]] = {}
    for finding in findings:
        by_id.setdefault(finding.id, []).append(finding)
    stanzas = []
    for id_, alike in by_id.items():
        objects = {finding.object for finding in alike}
        pattern = min(objects) if len(objects) == 1 else ""
        if len(pattern) > 120:
            pattern = f"*{pattern[-100:]}"
        stanzas.append(
            f"[[gate.waivers]]\nid = {json.dumps(id_)}\n"
            f"object = {json.dumps(pattern or '*', ensure_ascii=False)}\n"
            f'max_count = {sum(finding.count for finding in alike)}\nreason = ""\n'
        )
    return "\n".join(stanzas)
