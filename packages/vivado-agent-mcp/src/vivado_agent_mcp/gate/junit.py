"""A judgement as JUnit XML, one test case for each check."""

import re
from xml.etree import ElementTree

from vivado_agent_mcp.gate.judgement import Judgement

_TAGS = {"fail": "failure", "unknown": "error"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def render(judgement: Judgement) -> bytes:
    statuses = [check.status for check in judgement.checks]
    suite = ElementTree.Element(
        "testsuite",
        name=f"gate {judgement.build.name}",
        tests=str(len(statuses)),
        failures=str(statuses.count("fail")),
        errors=str(statuses.count("unknown")),
    )
    for check in judgement.checks:
        case = ElementTree.SubElement(suite, "testcase", classname="gate", name=check.name)
        body = ElementTree.SubElement(case, _TAGS.get(check.status, "system-out"))
        lines = [f"{finding.status}: {finding.text}" for finding in check.findings]
        body.text = _NOT_XML.sub("?", "\n".join(lines) or check.detail)
        if check.status in _TAGS:
            body.set("message", _NOT_XML.sub("?", check.detail))
    return bytes(ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True))
