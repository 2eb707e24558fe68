"""Embedding models: finding, loading and copying them. Importing this is slow."""

import hashlib
import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub.constants import HF_HUB_CACHE
from numpy.typing import NDArray

from vhdl_rag_mcp.settings import DEFAULT_MODEL, locate

MANIFEST = "vhdl-rag-model.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# Attention's memory grows with the square of the length, and some models allow 8,192 tokens.
_MAX_CHARACTERS = 1000


class Model:
    """Safe to share between threads. Each text runs alone on its caller's thread.

    That lets background threads run at low priority while queries do not. It also makes an int8
    model repeatable: its activations are scaled by batch, so neighbours would shift a vector.
    """

    def __init__(self, setting: str, *, download: bool) -> None:
        folder = locate(setting)
        if folder.is_dir():
            name, self.key = _identify(folder)
        elif Path(setting).is_absolute() or setting.startswith(("~", ".")):
            raise FileNotFoundError(f"there is no folder {folder}")
        else:
            name = self.key = setting
        if name == DEFAULT_MODEL:
            _register(name, 384, _WEIGHTS[0], PoolingType.MEAN)
        self.name = name
        self.space = f"dense-{hashlib.sha256(self.key.encode()).hexdigest()[:12]}"
        self._model = TextEmbedding(
            name,
            cache_dir=HF_HUB_CACHE,
            threads=1,
            cuda=False,
            enable_cpu_mem_arena=False,
            local_files_only=not download,
            specific_model_path=str(folder) if folder.is_dir() else None,
        )
        self.size = len(self.query("warm up"))

    def query(self, text: str) -> list[float]:
        (vector,) = self._model.query_embed(text[:_MAX_CHARACTERS])
        return list((vector / np.linalg.norm(vector)).tolist())

    def passage(self, text: str) -> bytes:
        (vector,) = self._model.passage_embed([text[:_MAX_CHARACTERS]])
        return bytes((vector / np.linalg.norm(vector)).astype("<f2").tobytes())

    @staticmethod
    def unpack(vectors: list[bytes]) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
        """One vector a row, and the unit vector of their mean."""
        matrix = np.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1)
        mean = matrix.sum(axis=0, dtype=np.float32)
        return matrix, mean / np.linalg.norm(mean)

    def copy_to(self, folder: Path) -> None:
        """Make `folder` usable as a model setting on a machine with no network."""
        shutil.copytree(self._model.model._model_dir, folder, dirs_exist_ok=True)  # type: ignore[attr-defined]
        (folder / MANIFEST).write_text(json.dumps({"format": 1, "model": self.name}))


def _identify(folder: Path) -> tuple[str, str]:
    """The name that fastembed knows a folder's model by, and the key of its vectors."""
    if (folder / MANIFEST).exists():
        name = json.loads((folder / MANIFEST).read_bytes())["model"]
        if not name.startswith("folder@"):
            return name, name
    weights = next((name for name in _WEIGHTS if (folder / name).exists()), None)
    if weights is None:
        raise FileNotFoundError(f"{folder} holds none of {', '.join(_WEIGHTS)}")
    with (folder / weights).open("rb") as file:
        name = f"folder@{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    pooling = folder / "1_Pooling" / "config.json"
    by_cls = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    size = json.loads((folder / "config.json").read_bytes())["hidden_size"]
    _register(name, size, weights, PoolingType.CLS if by_cls else PoolingType.MEAN)
    return name, name


@cache
def _register(name: str, size: int, weights: str, pooling: PoolingType) -> None:
    TextEmbedding.add_custom_model(name, pooling, True, ModelSource(hf=name), size, weights)
