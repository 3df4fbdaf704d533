"""GPT-2 from `transformers`, run on packed batches."""

from torch import Tensor, nn
from transformers import GPT2Config, GPT2Model

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.kernels.packing import Batch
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
