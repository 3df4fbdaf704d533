"""The `tokenize` stage. Texts are cut here, once, so training and scoring see the same tokens."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from genvsdisc.data.hub import commit_of, download
from genvsdisc.data.rows import FRAME_TOKENS, LEAST_TERM_ROWS, Ints, Row, Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.store.folders import Task, manifest_of
from genvsdisc.store.specs.data import TokensSpec

PUBLIC_TEXTS = 2000
CHUNK = 2048  # texts encoded at once; an encoding is many times the size of its ids


def fit_bpe(texts: list[str], size: int) -> Tokenizer:
    """Fits a BPE tokenizer. It works on bytes, so that no text has unknown tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def without_rare_terms(tokenizer: Tokenizer, texts: list[str]) -> Tokenizer:
    """Drops each merge whose result is in too few of the texts. The parts of a token are in at
    least as many texts as it is, so the merges that stay need none that go."""
    normalised = (tokenizer.normalizer.normalize_str(" ".join(text.split())) for text in texts)
    split = map(tokenizer.pre_tokenizer.pre_tokenize_str, normalised)
    distinct = {" ".join(word for word, _ in words) for words in split}
    stated = json.loads(tokenizer.to_str())
    model = stated["model"]
    rare = {
        token
        for token in map("".join, model["merges"])
        if sum(token in text for text in distinct) < LEAST_TERM_ROWS
    }
    model["merges"] = [pair for pair in model["merges"] if "".join(pair) not in rare]
    kept = (token for token in model["vocab"] if token not in rare)
    model["vocab"] = {token: index for index, token in enumerate(kept)}
    return Tokenizer.from_str(json.dumps(stated))


def tokenizer_of(name: str | int, texts: list[str], folders: Mapping[str, Path] = {}) -> Tokenizer:
    """Loads the tokenizer of the hub id `name`, or fits one to `texts` if `name` is a size.

    The tokenizer neither truncates nor pads.
    """
    if isinstance(name, int):
        return fit_bpe(texts, name)
    return _read(download(name, "tokenizer.json", folders))


def _read(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # `tokenizers` raises bare exceptions
        raise UserError(f"Cannot read {path}: {error}. Delete it, to fetch it again.") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def run(spec: TokensSpec, task: Task) -> dict[str, Any]:
    import pandas as pd  # not at the top: training jobs import this module for `load`

    from genvsdisc.data import attributes, sources

    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    reserved = rows.loc[rows["role"] == "tokenizer", "text"].tolist()
    if spec.public:
        reserved = sources.public_texts(PUBLIC_TEXTS)
    if isinstance(spec.tokenizer, int) and not reserved:
        raise UserError(
            "A fitted tokenizer needs text that no model trains on or is tested on. "
            "Reserve some, as with roles='{tokenizer: 1000}'."
        )
    if isinstance(spec.tokenizer, int):
        path, tokenizer = None, fit_bpe(reserved, spec.tokenizer)
        if spec.no_rare_terms:
            tokenizer = without_rare_terms(tokenizer, reserved)
    else:
        path = download(spec.tokenizer, "tokenizer.json", task.execution.folders)
        tokenizer = _read(path)
    tokenizer.save(str(task.output / "tokenizer.json"))

    texts, limit = rows["text"].tolist(), spec.max_length - FRAME_TOKENS
    tokens, uncut = [], []
    for first in range(0, len(texts), CHUNK):
        for text in tokenizer.encode_batch(texts[first : first + CHUNK], add_special_tokens=False):
            tokens.append(np.array(text.ids[:limit], dtype=np.int32))
            uncut.append(len(text))
    attributes.copy_file(task.upstream["data"], task.output)
    classes = manifest_of(task.upstream["data"])["spec"]["classes"]
    np.savez_compressed(
        task.output / "tokens.npz",
        tokens=np.concatenate(tokens),
        lengths=np.array([len(text) for text in tokens]),
        uncut_lengths=np.array(uncut),
        labels=rows["label"].to_numpy(),
        roles=rows["role"].to_numpy(dtype=str),
        vocabulary=np.array([tokenizer.get_vocab_size(), classes, spec.max_length]),
    )
    details = {"words": tokenizer.get_vocab_size(), "texts_cut": sum(n > limit for n in uncut)}
    return details if path is None else details | {"hub_commit": commit_of(path)}


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    roles: NDArray[np.str_]
    all_rows: list[Row]
    digest: str  # of the contents, which can change under one key if a hub revision moves

    def rows(self, ids: Ints) -> list[Row]:
        return [self.all_rows[index] for index in ids]

    def role(self, name: str) -> list[Row]:
        return self.rows(np.flatnonzero(self.roles == name))

    def validation(self, most: int | None) -> list[Row]:
        """A fixed sample of those rows, if a recipe takes at most `most`."""
        rows = self.role("validation")
        if most and most < len(rows):
            sample = np.random.default_rng(0).choice(len(rows), most, replace=False)
            return [rows[index] for index in sample]
        return rows


def load(folder: Path) -> Corpus:
    with np.load(folder / "tokens.npz", allow_pickle=False) as file:
        tokens = np.split(file["tokens"].astype(np.int64), file["lengths"].cumsum()[:-1])
        pairs = zip(tokens, file["labels"].tolist(), strict=True)
        rows = [Row(index, text, label) for index, (text, label) in enumerate(pairs)]
        contents = b"".join(file[name].tobytes() for name in ("tokens", "labels", "roles"))
        digest = hashlib.sha256(contents).hexdigest()
        return Corpus(Vocabulary(*file["vocabulary"].tolist()), file["roles"], rows, digest)
