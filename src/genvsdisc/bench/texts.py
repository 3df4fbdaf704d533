"""The benchmark's texts: SST-2 with the papers' tokenizers, or close substitutes when offline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genvsdisc.config.settings import Settings
from genvsdisc.data import sources, tokens
from genvsdisc.data.rows import FRAME_TOKENS, Row, Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.cost import VOCABULARY_SIZES
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.specs.data import DataSpec


@dataclass
class Texts:
    settings: Settings
    dataset: str
    frame: pd.DataFrame
    notes: list[str]

    @classmethod
    def load(cls, settings: Settings) -> "Texts":
        def read(chosen: Settings, dataset: str, *notes: str) -> Texts:
            spec = Graph(chosen).data(dataset).spec
            assert isinstance(spec, DataSpec)
            frame = sources.load(spec, chosen.execution)
            return cls(settings, dataset, frame[frame["split"] == "train"], list(notes))

        try:
            return read(settings, next(iter(settings.subset.datasets), "sst2"))
        except UserError:
            if settings.data_dir or settings.subset.datasets:
                raise
        note = (
            "SST-2 could not be downloaded, so Rotten Tomatoes, the source of its sentences, is "
            "used instead. To use a local copy of SST-2, add --config data_dir=DIR."
        )
        return read(settings.model_copy(update={"source": "installed"}), "rotten_tomatoes", note)

    def rows(self, family: str, name: str | int, count: int) -> tuple[list[Row], Vocabulary]:
        """Tokenises `count` random texts. Every tokenizer gets the same texts."""
        texts = self.frame["text"].tolist()
        try:
            tokenizer = tokens.tokenizer_of(name, texts)
            vocabulary_size = tokenizer.get_vocab_size()
        except UserError:
            vocabulary_size = VOCABULARY_SIZES[family]
            tokenizer = tokens.tokenizer_of(vocabulary_size, texts)
            self.notes.append(
                f"The tokenizer of {name} could not be loaded, so a BPE tokenizer fitted to the "
                "texts is used instead. The models keep the original vocabulary size."
            )
        chosen = np.random.default_rng(0).permutation(len(texts))[:count].tolist()
        length, labels = self.settings.max_length, self.frame["label"].tolist()
        encoded = (tokenizer.encode(texts[i], add_special_tokens=False).ids for i in chosen)
        rows = [
            Row(index, np.array(ids[: length - FRAME_TOKENS], dtype=np.int64), labels[index])
            for index, ids in zip(chosen, encoded, strict=True)
        ]
        return rows, Vocabulary(vocabulary_size, 1 + max(labels), length)


def grouped_like(rows: Sequence[Row], pool: Sequence[Row], batch_size: int) -> list[Row]:
    """As many rows as `rows` and about as many tokens, in batches of nearly one length.

    That is what a sampler gives which sorts a large pool by length. Sorting `rows` alone would
    leave far more padding.
    """
    lengths, grouped = np.array([len(row.tokens) for row in pool]), []
    wanted = np.sort([len(row.tokens) for row in rows])
    for first in range(0, len(rows), batch_size):
        batch = wanted[first : first + batch_size]
        nearest = np.argsort(np.abs(lengths - batch.mean()), kind="stable")[: len(batch)]
        grouped += [pool[index] for index in nearest]
    return grouped
