"""GPT-2 from `transformers`, run on packed batches."""

from typing import Any

from torch import Tensor, nn
from transformers import GPT2Config, GPT2Model

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.kernels.head import token_losses, weighted_loss
from genvsdisc.models.kernels.packing import Batch, single_query_attention
from genvsdisc.models.kernels.products import route_products
from genvsdisc.store.specs.training import Architecture, Recipe


class Decoder(nn.Module):
    """GPT-2. Its vocabulary head is its embedding matrix."""

    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__()
        config = GPT2Config(
            vocab_size=vocabulary.size,
            n_positions=max(1024, vocabulary.max_length),
            n_embd=shape.width,
            n_layer=shape.layers,
            n_head=shape.heads,
            activation_function="gelu_pytorch_tanh",  # GPT-2's own function, in one kernel
            resid_pdrop=recipe.dropout,
            embd_pdrop=recipe.dropout,
            attn_pdrop=recipe.dropout,
            initializer_range=recipe.init_std,
            bos_token_id=vocabulary.start,
            eos_token_id=vocabulary.separator,
            use_cache=False,
        )
        config._attn_implementation = "packed"
        self.gpt2 = GPT2Model(config)
        route_products(self.gpt2)

    @property
    def embeddings(self) -> Tensor:
        """The token embedding matrix, (V, width)."""
        return self.gpt2.wte.weight

    def forward(self, batch: Batch) -> Tensor:
        """The states at the targets, (M, width)."""
        states: Tensor = self.gpt2(
            input_ids=batch.tokens[None],
            position_ids=batch.positions[None],
            rectangles=batch.rectangles,
        ).last_hidden_state
        return states.squeeze(0).index_select(0, batch.where)

    def loss(self, batch: Batch) -> Tensor:
        """The weighted sum of the targets' losses."""
        return weighted_loss(self(batch), self.embeddings, None, batch.targets, batch.weights)

    def losses(self, batch: Batch) -> Tensor:
        """Each target's loss, (M,)."""
        return token_losses(self(batch), self.embeddings, None, batch.targets)

    def losses_and_label_logits(self, batch: Batch, ids: range) -> tuple[Tensor, Tensor]:
        """Where every token has a target: those, and the logits of `ids` after each sequence."""
        states = self(batch)
        last = states[batch.lengths.cumsum(0) - 1] @ self.embeddings[ids.start : ids.stop].T
        return token_losses(states, self.embeddings, None, batch.targets), last

    def label_logits(self, batch: Batch, ids: range) -> Tensor:
        """The logits of `ids`, (B, K), for sequences whose one target is their last token. That
        token sees its whole sequence, and the last layer needs only the others' keys and values."""
        gpt2: Any = self.gpt2
        states = (gpt2.wte(batch.tokens) + gpt2.wpe(batch.positions))[None]
        *earlier, last = gpt2.h
        for block in earlier:
            states = block(states, rectangles=batch.rectangles)
        projected = last.attn.c_attn(last.ln_1(states[0]))  # (T, 3 * width)
        q, k, v = projected.unflatten(1, (3, last.attn.num_heads, -1)).unbind(1)
        mixed = single_query_attention(q[batch.where], k, v, batch, dropout=0.0)
        states = states[0, batch.where] + last.attn.c_proj(mixed.flatten(1))
        states = gpt2.ln_f(states + last.mlp(last.ln_2(states)))
        logits: Tensor = states @ self.embeddings[ids.start : ids.stop].T
        return logits
