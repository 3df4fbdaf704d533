"""The one format for logits: ours in the store, and anyone's for `genvsdisc attack`."""

import re
from pathlib import Path

import numpy as np

from genvsdisc.data.reader import read_table
from genvsdisc.errors import UserError
from genvsdisc.privacy.attacks import Outputs


def read_outputs(path: Path) -> Outputs:
    table = read_table(path, ("member", "label", "logit_0", "logit_1"))
    member = table.booleans("member")
    found = [name for name in table.columns if re.fullmatch(r"logit_\d+", name)]
    if len(found) < 2:
        raise UserError(
            f"{path} needs one column per class, named logit_0, logit_1 and so on, but has: "
            f"{', '.join(table.columns[:30])}. For a single logit z, give logit_0 = 0, logit_1 = z."
        )
    logits = np.column_stack([table.numbers(f"logit_{k}") for k in range(len(found))])
    last = len(found) - 1
    has = table.columns.__contains__
    return Outputs(
        member=member,
        label=table.integers("label", 0, last),
        logits=logits,
        prediction=table.integers("prediction", 0, last) if has("prediction") else logits.argmax(1),
        n_tokens=table.integers("n_tokens", 1, 10**9) if has("n_tokens") else None,
    )
