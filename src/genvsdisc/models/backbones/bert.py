"""BERT from `transformers`, run on packed batches."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import BertConfig, BertModel
from transformers.models.bert.modeling_bert import BertAttention, BertPredictionHeadTransform

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.kernels.head import weighted_loss
from genvsdisc.models.kernels.packing import Batch, single_query_attention
from genvsdisc.models.kernels.products import route_products
from genvsdisc.store.specs.training import Architecture, Recipe


class _AttentionAtTargets(nn.Module):
    """The attention block of BERT's last layer, with outputs only at positions that have a target.

    Nothing reads the other positions, so three quarters of the layer's work is skipped there.
    When each text has one target, the other positions' queries are skipped as well.
    """

    def __init__(self, attention: BertAttention) -> None:
        super().__init__()
        self.self, self.output = attention.self, attention.output

    def forward(
        self, states: Tensor, mask: None, *, batch: Batch, **options: Any
    ) -> tuple[Tensor, None]:
        block, chosen = self.self, states.index_select(1, batch.where)
        if batch.one_target_each:
            projected = block.query(chosen), block.key(states), block.value(states)
            q, k, v = (x.view(x.shape[1], block.num_attention_heads, -1) for x in projected)
            dropout = block.dropout.p if self.training else 0.0
            mixed = single_query_attention(q, k, v, batch, dropout).view_as(chosen)
        else:
            mixed = block(states, **options)[0].index_select(1, batch.where)
        return self.output(mixed, chosen), None


class Encoder(nn.Module):
    """BERT, with no head."""

    def __init__(
        self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary, *, pooler: bool = False
    ) -> None:
        super().__init__()
        config = BertConfig(
            vocab_size=vocabulary.size,
            max_position_embeddings=max(512, vocabulary.max_length),
            hidden_size=shape.width,
            num_hidden_layers=shape.layers,
            num_attention_heads=shape.heads,
            intermediate_size=4 * shape.width,
            hidden_dropout_prob=recipe.dropout,
            attention_probs_dropout_prob=recipe.dropout,
            initializer_range=recipe.init_std,
            pad_token_id=None,  # otherwise the embedding of token 0 would get no gradient
        )
        config._attn_implementation = "packed"
        self.bert = BertModel(config, add_pooling_layer=pooler)
        route_products(self.bert)
        last = self.bert.encoder.layer[-1]
        last.attention = _AttentionAtTargets(cast(BertAttention, last.attention))

    @property
    def embeddings(self) -> Tensor:
        """The token embedding matrix, (V, width)."""
        return self.bert.embeddings.word_embeddings.weight

    def encode(self, batch: Batch, segments: Tensor, offset: Tensor | float = 0.0) -> Tensor:
        """The states at the targets, (M, width). `offset`, (T, width), is added to the inputs."""
        embedded = self.bert.embeddings.word_embeddings(batch.tokens) + offset
        # Not `self.bert(...)`, whose bookkeeping would take a quarter of a small model's scoring.
        states: Tensor = self.bert.embeddings(
            inputs_embeds=embedded[None],
            token_type_ids=segments[None],
            position_ids=batch.positions[None],
        )
        for layer in self.bert.encoder.layer:
            states = layer(states, rectangles=batch.rectangles, batch=batch)
        return states.squeeze(0)


class MaskedEncoder(Encoder):
    """BERT with its masked-word head, for sequences whose last token is the label."""

    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__(shape, recipe, vocabulary)
        self.transform = BertPredictionHeadTransform(self.bert.config)
        nn.init.normal_(self.transform.dense.weight, std=recipe.init_std)
        nn.init.zeros_(self.transform.dense.bias)
        self.bias = nn.Parameter(torch.zeros(vocabulary.size))

    def forward(self, batch: Batch, offset: Tensor | float = 0.0) -> Tensor:
        """The states at the targets, (M, width), which give logits when multiplied by `embeddings`.

        The label token is marked as BERT's second segment.
        """
        segments = torch.zeros_like(batch.tokens).index_fill_(0, batch.lengths.cumsum(0) - 1, 1)
        states: Tensor = self.transform(self.encode(batch, segments, offset))
        return states

    def loss(self, batch: Batch) -> Tensor:
        """The weighted sum of the targets' losses."""
        return weighted_loss(self(batch), self.embeddings, self.bias, batch.targets, batch.weights)

    def label_logits(self, batch: Batch, ids: range) -> Tensor:
        """The logits of the tokens in `ids` only, (M, len(ids))."""
        rows = slice(ids.start, ids.stop)
        logits: Tensor = self(batch) @ self.embeddings[rows].T + self.bias[rows]
        return logits
