"""Last-layer retraining (Kirichenko et al. 2023): after plain training, the last layer is fitted
again on the validation rows, with the same weight for every group. So the model learns from those
rows too, and they may leak."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from genvsdisc.data.rows import Floats, Ints, Row, by_group, equal_weights
from genvsdisc.errors import UserError
from genvsdisc.training import method


@torch.no_grad()
def refit(
    layer: nn.Linear, features: Floats, labels: Ints, groups: Sequence[Ints], penalty: float
) -> None:
    """Sets the layer to a logistic regression on its (N, W) inputs, with an L2 `penalty`."""
    if len(set(labels)) < layer.out_features or layer.bias is None:
        raise UserError(
            "last_layer needs a validation row of every class, and a last layer with a bias. "
            "Give more rows, or use `balanced` in its place."
        )
    weights = equal_weights(groups, len(labels))
    scaler = StandardScaler().fit(features)
    fitted = LogisticRegression(C=1 / penalty, max_iter=1000)
    fitted.fit(scaler.transform(features), labels, sample_weight=weights)
    slopes = fitted.coef_ / scaler.scale_
    # With two classes there is one row, the log-odds of the second.
    layer.weight.zero_()[-len(slopes) :] = torch.from_numpy(slopes)
    layer.bias.zero_()[-len(slopes) :] = torch.from_numpy(fitted.intercept_ - slopes @ scaler.mean_)


class Method(method.Method):
    @torch.no_grad()
    def finish(self, validation: Sequence[Row]) -> dict[str, Any]:
        assert self.recipe.last_layer is not None
        model = self.state.average.eval()
        model.load_state_dict(self.state.kept)
        layer = [part for part in model.modules() if isinstance(part, nn.Linear)][-1]
        inputs: list[Tensor] = []
        with layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0].cpu())):
            for row in validation:  # one at a time, to keep their order
                model.classify([row])
        features = torch.cat([x.flatten(0, -2)[-1:] for x in inputs]).double().numpy()
        labels = np.array([row.label for row in validation])
        refit(layer, features, labels, by_group(validation), self.recipe.last_layer.penalty)
        self.state.kept = self.state.weights()
        return {}
