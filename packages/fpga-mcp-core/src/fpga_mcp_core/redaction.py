"""Keeping passwords and tokens out of the log and the trace."""

import os
import re
from functools import cache

HIDDEN = "[hidden]"
_WORD = r"(?:password|passwd|secret|token|api[_-]?key|credentials?|authorization)"
_NAME = re.compile(rf"{_WORD}$", re.IGNORECASE)
_VALUES = re.compile(
    rf"""(://)[^\s/@]{{1,500}}(?=@)
      | (\bBearer\s+)[\w.~+/=-]{{8,}}
      | ({_WORD}\)?\\?["']?\s*[=:]\s*|-{_WORD}\s+|env\(\w{{0,80}}{_WORD}\)\s+)
        (?:(?:Bearer|Basic)\s+)?(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s"',;&]+)""",
    re.IGNORECASE | re.VERBOSE,
)


@cache
def _known() -> set[str]:
    return {value for name, value in os.environ.items() if is_secret(name) and len(value) >= 8}


def conceal(secret: str) -> None:
    _known().add(secret)


def is_secret(name: str) -> bool:
    return bool(_NAME.search(name))


def redact(text: str) -> str:
    for secret in _known():
        text = text.replace(secret, HIDDEN)
    return _VALUES.sub(lambda match: (match[1] or match[2] or match[3]) + HIDDEN, text)
