"""Start corvidex-mcp, in its own environment, on the model in the Hugging Face cache."""

from corvidex_mcp.server import main
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub.constants import HF_HUB_CACHE

MODEL = "Xenova/all-MiniLM-L6-v2"

TextEmbedding.add_custom_model(
    MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model_quantized.onnx"
)
# It keeps models in its data folder, so each cold start would be charged for a download.
construct = TextEmbedding.__init__
TextEmbedding.__init__ = lambda self, *args, **options: construct(
    self, *args, **options | {"cache_dir": HF_HUB_CACHE}
)
main()
