"""The GPU path's ways to save memory, as far as a CPU can show them."""

import numpy as np
import pytest
import torch
from helpers import easy_rows, random_model, random_rows, settings, tiny_model

from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models import paradigms
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import Architecture
from genvsdisc.training import device
from genvsdisc.training.loop import fit
from genvsdisc.training.method import backward
from genvsdisc.training.state import State


def gradients(model, rows=None, bf16=False):
    torch.manual_seed(1)
    loss = backward(model.train(), rows or random_rows(), np.random.default_rng(0), bf16).item()
    return loss, torch.cat([parameter.grad.flatten() for parameter in model.parameters()])


def short_of_memory(model, tokens):
    """Fails in the backbone, as a GPU would, on a pass of more than `tokens`."""

    def check(module, arguments):
        if arguments[0].numel() > tokens:
            raise torch.OutOfMemoryError

    is_dit = model.recipe.denoiser == "dit"
    embedding = model.encoder.tokens if is_dit else model.backbone.get_input_embeddings()
    embedding.register_forward_pre_hook(check)
    return model


@pytest.mark.parametrize("name", PARADIGMS)
def test_gradient_checkpointing_changes_nothing(name):
    plain, saving = random_model(name, dropout=0.2), random_model(name, dropout=0.2)
    assert saving.checkpoint_gradients()
    torch.testing.assert_close(gradients(saving), gradients(plain))


@pytest.mark.parametrize("name", PARADIGMS)
def test_out_of_memory_shrinks_the_pass_and_keeps_the_batch(name):
    # Short texts first, so that some passes succeed before one fails, and must not count twice.
    rows = random_rows([20, 25, 1, 1, 29, 29, 4, 9])
    tight = short_of_memory(random_model(name), 56)
    tight.batch_tokens = 64
    torch.testing.assert_close(
        gradients(tight, rows), gradients(random_model(name), rows), rtol=1e-4, atol=1e-5
    )
    assert tight.batch_tokens == 32
    scoring = short_of_memory(random_model(name), 56)
    np.testing.assert_allclose(scoring.classify(rows), random_model(name).classify(rows), atol=1e-4)


def test_a_model_that_cannot_fit_is_an_error_after_all_is_tried():
    model = short_of_memory(random_model("ar"), 5)
    with pytest.raises(UserError, match="larger GPU"):
        gradients(model)
    assert model.gradients_checkpointed


@pytest.mark.parametrize("name", PARADIGMS)
def test_bf16_is_used_and_is_close_to_fp32(name):
    (loss, exact), (rounded_loss, rounded) = (
        gradients(tiny_model(name), bf16=b) for b in (False, True)
    )
    assert rounded_loss == pytest.approx(loss, rel=0.02)
    assert rounded.dtype == torch.float32
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()


def test_bf16_learns():
    state = State(tiny_model("ar", layers=1, width=32, epochs=6, patience=None))
    fit(state, easy_rows(300, 0), easy_rows(60, 1), seed=0, bf16=True)
    assert state.progress.kept_score > 0.9


@pytest.mark.slow
def test_gpt2_xls_tensors_add_up_to_less_than_40_gb():
    """What autograd saves is counted on one layer of XL's width, and scaled up."""
    recipe, tokens = settings(scale="paper").training["ar"], 64

    def saved_bytes(layers, checkpointed):
        shape = Architecture(layers=layers, width=1600, heads=25)
        model = paradigms.build("ar", shape, recipe, Vocabulary(8, 2, 512))
        if checkpointed:
            model.checkpoint_gradients()
        weights, sizes = {p.untyped_storage().data_ptr() for p in model.parameters()}, {}

        def count(tensor):
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            gradients(model, [Row(0, np.zeros(tokens - 2, int), 0)])
        return sum(size for address, size in sizes.items() if address not in weights)

    with torch.device("meta"):
        shape = Architecture(layers=48, width=1600, heads=25)
        parameters = paradigms.build("ar", shape, recipe, Vocabulary(50257, 2, 512)).parameter_count
    assert parameters / 1e9 == pytest.approx(1.558, abs=0.001)
    kept, whole = (saved_bytes(1, checkpointed) * 4096 / tokens for checkpointed in (True, False))
    head = 4 * (3 * 50257 * 1600 + 2 * 2**26)
    assert 16 * parameters + 48 * kept + 2 * whole + head < 36e9
    assert 16 * parameters + 48 * whole > 40e9  # so checkpointing is needed


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch sees a GPU")
def test_a_gpu_that_is_asked_for_and_absent_is_an_error():
    assert device.choose("auto").type == "cpu"
    with pytest.raises(UserError, match=r"to run on a GPU.*device=cpu"):
        device.choose("cuda")
