"""What a Python caller gives in place of an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from genvsdisc.errors import UserError


def as_array(name: str, values: Any) -> NDArray[Any]:
    """A list keeps its objects, or a NaN among words would become a word."""

    def plain(item: Any) -> Any:
        if not hasattr(item, "detach"):
            return item
        tensor = item.detach().cpu()  # torch's, of any precision and on any device
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()[()]

    try:
        if isinstance(values, list | tuple):
            return np.array([plain(item) for item in values], dtype=object)
        return np.asarray(plain(values))
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} cannot be read as an array: {error}") from None
