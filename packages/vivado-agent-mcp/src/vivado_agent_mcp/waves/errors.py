"""What the worker raises in place of the core's `ToolError`."""

from typing import Any


class WaveError(Exception):
    def __init__(self, code: str, message: str, evidence: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, evidence)  # all three, so that it pickles
        self.code = code
        self.message = message
        self.evidence = evidence or {}

    def __str__(self) -> str:
        return self.message


def damaged(path: object, cause: object) -> WaveError:
    words = " ".join(str(cause)[:300].split()).rstrip(".")
    return WaveError(
        "WAVE_DAMAGED",
        f"{path} is damaged or truncated: {words}. If its simulation is "
        "still running, wait for it to end. Otherwise dump it again, perhaps in another format.",
    )
