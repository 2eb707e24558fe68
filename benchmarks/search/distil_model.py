"""Make a static model for semble from an ONNX one, in semble's environment: NAME FOLDER."""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from tokenizers import Tokenizer

name, folder = sys.argv[1:]
tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
tokenizer.no_padding()
session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model_quantized.onnx"))
first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")


def embed(tokens):
    ids = np.array([[first, token, last] for token in tokens])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return session.run(None, inputs)[0].mean(axis=1)


vocabulary = np.arange(tokenizer.get_vocab_size())
vectors = np.concatenate([embed(part) for part in np.array_split(vocabulary, 100)])
# As model2vec distils: 256 principal components, and common tokens weighted down by Zipf's law.
vectors -= vectors.mean(axis=0)
vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:256].T
frequency = 1 / (vocabulary + 2)
vectors *= (1e-4 / (1e-4 + frequency / frequency.sum()))[:, None]
StaticModel(vectors.astype(np.float32), tokenizer, normalize=True).save_pretrained(folder)
