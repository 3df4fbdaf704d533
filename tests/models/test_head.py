import pytest
import torch
import torch.nn.functional as F

from genvsdisc.models.kernels import head


def plain_score_entropy(logits, targets):
    u = logits.exp() / logits.shape[1]
    return u.sum(1) - u[range(len(u)), targets].log() - 1


@pytest.mark.parametrize("tokens", [0, 1, 1100])  # two chunks of ten tiles
@pytest.mark.parametrize(
    ("normaliser", "plain"),
    [
        (head.cross_entropy, lambda z, y: F.cross_entropy(z, y, reduction="none")),
        (head.score_entropy, plain_score_entropy),
    ],
)
def test_the_fused_head_equals_autograd(tokens, normaliser, plain):
    torch.manual_seed(0)
    leaves = [(0.5 * torch.randn(s)).requires_grad_() for s in ((tokens, 8), (5000, 8), (5000,))]
    targets, weights = torch.randint(20, (tokens,)), torch.rand(tokens)
    losses = plain(F.linear(*leaves), targets)
    torch.testing.assert_close(head.token_losses(*leaves, targets, normaliser), losses)
    fused = 3 * head.weighted_loss(*leaves, targets, weights, normaliser)
    expected = 3 * (losses * weights).sum()
    torch.testing.assert_close(fused, expected)
    gradients = (torch.autograd.grad(loss, leaves) for loss in (fused, expected))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("offset", [-300, 300])
def test_logits_that_would_overflow_are_shifted(offset):
    torch.manual_seed(0)
    states, embeddings, bias = (
        torch.randn(5, 8),
        torch.randn(99, 8),
        torch.full((99,), 1.0 * offset),
    )
    targets = torch.arange(5)
    expected = F.cross_entropy(F.linear(states, embeddings), targets, reduction="none")
    found = head.token_losses(states, embeddings, bias, targets)
    torch.testing.assert_close(found, expected, rtol=0, atol=2e-4)
