"""Bytes, as users and their tools save them, to text."""

from pathlib import Path

_LEGACY = ["utf_16", "gb18030", "cp1252", "cp932", "cp949", "cp1251", "latin_1"]


def decode(data: bytes) -> str:
    """Text without a BOM and with `\\n` for CRLF. Never fails, and keeps line numbers."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        text = str(from_bytes(data, cp_isolation=_LEGACY, threshold=100).best())
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def read_text(path: Path) -> str:
    return decode(path.read_bytes())


def clip(text: str, most: int) -> str:
    """At most about `most` characters: the start and the end, which is where causes stand."""
    if len(text) <= most:
        return text
    return f"{text[: most * 2 // 3]} [... {len(text) - most} more ...] {text[-(most // 3) :]}"
