"""Embedders that load no model."""

import re
import zlib

import numpy as np

DIMENSIONS = 96


def _direction(text):
    return np.random.default_rng(zlib.crc32(text.encode())).standard_normal(DIMENSIONS)


def _unit_rows(rows):
    vectors = np.array(rows, dtype=np.float32).reshape(-1, DIMENSIONS)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class WordEmbedder:
    """Texts are close when they share words."""

    def __init__(self, model_name="test-words"):
        self.model_name = model_name

    def encode(self, texts, *, queries=False):
        words = [re.findall(r"\w+", text.casefold()) or [text] for text in texts]
        return _unit_rows([sum(map(_direction, each)) for each in words])


class NoiseEmbedder:
    model_name = "test-noise"

    def __init__(self):
        self._random = np.random.default_rng(0)

    def encode(self, texts, *, queries=False):
        return _unit_rows(self._random.standard_normal((len(texts), DIMENSIONS)))
