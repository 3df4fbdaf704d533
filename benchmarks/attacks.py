"""The attacks' trees against scikit-learn's exact ones, on the logits in a store.

python benchmarks/attacks.py STORE [EVERY]   # takes every so many sets of logits; by default 10
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier

from genvsdisc.attacks import gbm
from genvsdisc.attacks.assess import PAPER_SETTINGS, attack_scores
from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.metrics import roc
from genvsdisc.models.registry import SCORINGS

SETTINGS = PAPER_SETTINGS.model_copy(update={"folds": 3})  # as at quick scale


def exact(max_iter: int, max_depth: int, learning_rate: float, **_: object) -> object:
    return GradientBoostingClassifier(
        n_estimators=max_iter, max_depth=max_depth, learning_rate=learning_rate, random_state=0
    )


def measure(path: Path, name: str) -> dict[str, float]:
    view, started = View(read_outputs(path), SETTINGS), time.process_time()
    scores, member = attack_scores(view, [ATTACKS[name]])[name], view.outputs.member
    return {
        "auroc": roc.auroc(scores, member),
        "tpr_at_1%": roc.tpr_at_fpr(scores, member, 0.01) or 0,
        "seconds": time.process_time() - started,
    }


if __name__ == "__main__":
    files = sorted(p for p in Path(sys.argv[1]).glob("extract/*/*.parquet") if p.stem in SCORINGS)
    changes = {}
    for path in files[:: int(sys.argv[2] if sys.argv[2:] else 10)]:
        for name in ("gbm_logits", "gbm_probs", "gbm_channels"):
            ours = pd.Series(measure(path, name))
            with patch.object(gbm, "HistGradientBoostingClassifier", exact):
                changes[name, path] = ours - pd.Series(measure(path, name))
    table = pd.DataFrame(changes).T.groupby(level=0).agg(["mean", "sem", "min", "max"])
    print(f"Ours less exact, on {len(changes) // 3} sets of logits:\n{table.T.round(4)}")
