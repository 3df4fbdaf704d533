"""A linear head on a frozen sentence encoder.

An export holds the encoder too. In the store, the heads share one copy of it.
"""

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from genvsdisc.classifiers import heads
from genvsdisc.classifiers.base import Fitted, Given
from genvsdisc.data.rows import Answers, Floats
from genvsdisc.store.folders import Store, manifest_of

if TYPE_CHECKING:
    from genvsdisc.classifiers.embedding import Embedder

HEAD, ENCODER = "head.safetensors", "encoder"


def centred(features: Floats, centre: Floats) -> Floats:
    moved = features - centre
    unit: Floats = moved / np.linalg.norm(moved, axis=1, keepdims=True).clip(min=1e-12)
    return unit


@dataclass
class Model(Fitted):
    labels: list[str]
    max_length: int
    weights: heads.Weights = field(default_factory=dict)  # a private head also has a `centre`
    encoder: Path | None = None  # the folder of its config.json and its weights
    tokenizer: Path | None = None

    @cached_property
    def embedder(self) -> "Embedder":
        from genvsdisc.classifiers.embedding import Embedder  # fitting a head needs no torch

        assert self.encoder
        assert self.tokenizer
        return Embedder(self.encoder, self.tokenizer, self.max_length)

    def features(self, texts: Any) -> Floats:
        return self.embedder.embed(texts)

    def answers_of(self, features: heads.Features) -> Answers:
        if "centre" in self.weights:
            features = centred(features, self.weights["centre"])
        logits = heads.logits(self.weights, features)
        return Answers(logits, logits.argmax(1))

    def _write(self, folder: Path) -> dict[str, Any]:
        save_file({k: np.ascontiguousarray(v) for k, v in self.weights.items()}, folder / HEAD)
        if self.encoder and self.tokenizer:
            (folder / ENCODER).mkdir()
            published = (*self.encoder.glob("*.safetensors*"), self.encoder / "config.json")
            for path in (*published, self.tokenizer):
                shutil.copyfile(path, folder / ENCODER / path.name)
        return {"max_length": self.max_length}

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        path = Path(folder).absolute()
        encoder = tokens = path / ENCODER
        if not encoder.exists():
            store, upstream = Store(path.parent.parent), manifest_of(path)["upstream"]
            encoder, tokens = store.open(upstream["weights"]), store.open(upstream["tokens"])
        head, tokenizer = load_file(path / HEAD), tokens / "tokenizer.json"
        model = cls(about["labels"], about["max_length"], head, encoder, tokenizer)
        _ = model.embedder  # so that a damaged encoder is refused now
        return model
