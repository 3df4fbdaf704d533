"""The benchmark's rows: SST-2 under the papers' tokenizers, or the nearest to be had offline."""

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
        def of(chosen: Settings, dataset: str, *notes: str) -> Texts:
            spec = Graph(chosen).data(dataset).spec
            assert isinstance(spec, DataSpec)
            frame = sources.load(spec, chosen.execution)
            return cls(settings, dataset, frame[frame["split"] == "train"], list(notes))

        try:
            return of(settings, next(iter(settings.subset.datasets), "sst2"))
        except UserError:
            if settings.data_dir or settings.subset.datasets:
                raise
        note = (
            "SST-2 is out of reach, so Rotten Tomatoes, from which its sentences come, stands in. "
            "For a local copy, add --config data_dir=DIR."
        )
        return of(settings.model_copy(update={"source": "installed"}), "rotten_tomatoes", note)

    def rows(self, family: str, name: str | int, count: int) -> tuple[list[Row], Vocabulary]:
        """The same random texts for every tokenizer."""
        texts = self.frame["text"].tolist()
        try:
            tokenizer = tokens.tokenizer_of(name, texts)
            words = tokenizer.get_vocab_size()
        except UserError:
            tokenizer = tokens.tokenizer_of(words := VOCABULARY_SIZES[family], texts)
            self.notes.append(
                f"{name} is out of reach, so a BPE fitted to the texts stands in. "
                "The models keep the vocabulary's size."
            )
        chosen = np.random.default_rng(0).permutation(len(texts))[:count].tolist()
        length, labels = self.settings.max_length, self.frame["label"].tolist()
        encoded = (tokenizer.encode(texts[i], add_special_tokens=False).ids for i in chosen)
        rows = [
            Row(index, np.array(ids[: length - FRAME_TOKENS], dtype=np.int64), labels[index])
            for index, ids in zip(chosen, encoded, strict=True)
        ]
        return rows, Vocabulary(words, 1 + max(labels), length)
