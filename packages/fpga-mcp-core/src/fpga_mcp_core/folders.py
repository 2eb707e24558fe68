"""Where a program keeps its own files."""

from dataclasses import dataclass
from pathlib import Path

from platformdirs.unix import Unix


@dataclass(frozen=True)
class Folders:
    """The XDG folders on every platform, so that one path in the manual is right for all."""

    name: str

    @property
    def config(self) -> Path:
        return Unix(self.name).user_config_path

    @property
    def data(self) -> Path:
        return Unix(self.name).user_data_path

    @property
    def state(self) -> Path:
        return Unix(self.name).user_state_path

    @property
    def cache(self) -> Path:
        return Unix(self.name).user_cache_path
