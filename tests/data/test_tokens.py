import pandas as pd
import pytest
from helpers import build, settings
from tokenizers import Tokenizer

from genvsdisc.data import tokens
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph


def test_the_tokenizer_is_fitted_on_reserved_rows_only(tmp_path):
    chosen = settings(results=tmp_path)
    node = Graph(chosen).tokens("sst5", 384)
    stored = Tokenizer.from_file(str(build(node, chosen) / "tokenizer.json"))
    rows = pd.read_parquet(tmp_path / node.upstream["data"].folder / "rows.parquet")
    reserved = rows.loc[rows["role"] == "tokenizer", "text"].tolist()
    assert stored.get_vocab() == tokens.fit_bpe(reserved, 384).get_vocab()
    assert stored.get_vocab() != tokens.fit_bpe(rows["text"].tolist(), 384).get_vocab()


def test_a_fitted_tokenizer_needs_reserved_rows(tmp_path):
    chosen = settings(results=tmp_path, roles={"tokenizer": 0})
    with pytest.raises(UserError, match="Reserve some"):
        build(Graph(chosen).tokens("sst5", 384), chosen)


def test_a_hub_tokenizer_loses_its_own_padding_and_truncation(tmp_path, monkeypatch):
    tokenizer = tokens.fit_bpe(["ba be bi"], 260)
    tokenizer.enable_padding(length=3)
    tokenizer.enable_truncation(3)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name: str(tmp_path / name))
    chosen = settings(results=tmp_path)
    corpus = tokens.load(build(Graph(chosen).tokens("sst5", "some/model"), chosen))
    lengths = {len(row.tokens) for row in corpus.all_rows}
    assert len(lengths) > 5
    assert max(lengths) == chosen.max_length - 3
