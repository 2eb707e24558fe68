"""What an XDC file says of ports: its Tcl is read, never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

Word = str | list["Word"] | None
"""Text, a command in brackets, or None for what only Tcl could work out."""

_DEPTH = 20
_LONGEST_VALUE = 10_000
# Vivado lets a bus index, such as led[3] or led[*], stand without braces.
_BARE = re.compile(r"(?:\\[^\n]|\[[\d*:]+\]|[^\s;\[\]\\])+")
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"?', re.DOTALL)
_BETWEEN_COMMANDS = re.compile(r"(?:[\s;\]]|\\\n|#(?:\\\n|[^\n])*)*")
_PIN_PROPERTY = re.compile(r"\b(PACKAGE_PIN|LOC|IOSTANDARD)\b", re.IGNORECASE)
_BLANK = re.compile(r"(?:[ \t\r]|\\\n)*")
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|(\w+))")


@dataclass(frozen=True)
class Mention:
    """One `get_ports`, and what its command does to those ports."""

    line: int
    patterns: list[str]
    quiet: bool
    properties: dict[str, str]
    defines_clock: bool


@dataclass
class Constraints:
    mentions: list[Mention] = field(default_factory=list)
    opaque_pins: list[int] = field(default_factory=list)
    """Lines that may assign pins in a way that cannot be followed."""
    opaque_clocks: list[int] = field(default_factory=list)


class _Reader:
    def __init__(self, script: str) -> None:
        self.script, self.at = script, 0
        self.variables: dict[str, str] = {}

    def commands(self) -> Iterator[tuple[int, list[Word], str]]:
        line, counted = 1, 0
        while self.at < len(self.script):
            self._skip(_BETWEEN_COMMANDS)
            start = self.at
            line, counted = line + self.script.count("\n", counted, start), start
            if words := self._words(0):
                yield line, words, self.script[start : self.at]

    def _skip(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.script, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def _words(self, depth: int) -> list[Word]:
        words: list[Word] = []
        while True:
            self._skip(_BLANK)
            mark = self.script[self.at : self.at + 1]
            if mark in ("", "\n", ";", "]"):
                self.at += mark == "]"
                return words
            words.append(self._word(mark, depth))

    def _word(self, mark: str, depth: int) -> Word:
        if mark == "[":
            self.at += 1
            return self._words(depth + 1) if depth < _DEPTH else None
        if mark == "{":
            return self._braced()
        if mark == '"':
            written = self._skip(_QUOTED).strip('"')
        elif not (written := self._skip(_BARE)):
            self.at += 1
        if self.script[self.at : self.at + 1] == "[":  # such as led[$i]
            self._word("[", depth)
            return None
        names = ["".join(name) for name in _VARIABLE.findall(written)]
        if any(name not in self.variables for name in names):
            return None
        if sum(len(self.variables[name]) for name in names) > _LONGEST_VALUE:
            return None
        filled = _VARIABLE.sub(lambda it: self.variables[it[1] or it[2]], written)
        return re.sub(r"\\(.)", r"\1", filled, flags=re.DOTALL)

    def _braced(self) -> str:
        depth, start = 0, self.at + 1
        for brace in re.compile(r"\\.|[{}]", re.DOTALL).finditer(self.script, self.at):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                self.at = brace.end()
                return self.script[start : brace.start()].replace("\\\n", " ")
        self.at = len(self.script)
        return self.script[start:]


def parse(script: str) -> Constraints:
    found, reader = Constraints(), _Reader(script)
    for line, words, written in reader.commands():
        name = words[0]
        if name == "set" and len(words) == 3 and isinstance(words[1], str):
            reader.variables.pop(words[1], None)
            if isinstance(words[2], str):
                reader.variables[words[1]] = words[2]
        properties = _properties(words[1:]) if name == "set_property" else {}
        queries = [(_patterns(query), "-quiet" in query) for query in _port_queries(words)]
        is_clock = name == "create_clock"
        if is_clock and not queries and len(words) % 2 == 0 and isinstance(words[-1], str):
            queries = [(words[-1].split(), True)]  # a bare name, after the pairs of options
        for word in words if is_clock else ():  # a port's net has the port's name
            if isinstance(word, list) and word[:1] == ["get_nets"]:
                found.mentions.append(Mention(line, _patterns(word) or [], True, {}, True))
        for patterns, quiet in queries:
            found.mentions.append(Mention(line, patterns or [], quiet, properties or {}, is_clock))
        if queries and properties is not None and all(it is not None for it, _ in queries):
            continue
        includes = name in ("source", "read_xdc")
        places_a_cell = name == "set_property" and "get_cells" in written and not queries
        if includes or (_PIN_PROPERTY.search(written) and not places_a_cell):
            found.opaque_pins.append(line)
        if includes or re.search(r"create_clock.*[\[$]", written):  # a virtual clock has neither
            found.opaque_clocks.append(line)
    return found


def _port_queries(words: list[Word]) -> Iterator[list[Word]]:
    for word in words:
        if isinstance(word, list):
            yield from [word] if word[:1] == ["get_ports"] else _port_queries(word)


def _patterns(query: list[Word]) -> list[str] | None:
    arguments = [word for word in query[1:] if word != "-quiet"]
    texts = [word for word in arguments if isinstance(word, str) and not word.startswith("-")]
    if len(texts) < len(arguments):  # -filter, -regexp, -nocase, or a computed name
        return None
    return re.findall(r"[^\s{}]+", " ".join(texts)) or ["*"]


def _properties(arguments: list[Word]) -> dict[str, str] | None:
    given = [word for word in arguments[:-1] if word not in ("-quiet", "-verbose")]
    if given[:1] == ["-dict"] and len(given) == 2:
        pairs = given[1]
        given = list(pairs.split()) if isinstance(pairs, str) else (pairs or [None])[1:]
    texts = [word.strip('{}" ') for word in given if isinstance(word, str)]
    if not texts or len(texts) < len(given):
        return None
    return dict(zip(map(str.upper, texts[::2]), texts[1::2], strict=False))
