"""python benchmarks/verdict.py [RUNS]: how often the verdict says "leak", on simulated logits.

Every attack of `genvsdisc attack` runs, with its own settings. Only the shuffled control is left
out, since no verdict rests on it.
"""

import sys
from dataclasses import dataclass

import numpy as np

from genvsdisc.attacks.assess import PAPER_SETTINGS, attack_scores
from genvsdisc.attacks.findings import findings
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.attacks.repeats import with_repeats


@dataclass(frozen=True)
class Case:
    members: int = 400
    others: int = 400
    classes: int = 2
    skew: float = 0  # of the non-members' classes towards the first
    exposed: int = 0  # members whose margin is beyond that of any other row
    hard: bool = False  # only the predicted label is given
    share_of_runs: float = 1


CASES = {
    "noise": Case(),
    "noise, 1,000 members and 100 others": Case(1000, 100),
    "noise, classes 50/50 against 95/5": Case(skew=0.9),
    "noise, 20 classes": Case(classes=20),
    "noise, labels only": Case(1000, 100, classes=4, hard=True),
    "20 of 2,000 exposed, 2,000 others": Case(2000, 2000, exposed=20, share_of_runs=0.1),
    "20 of 2,000 exposed, 1,000 others": Case(2000, 1000, exposed=20, share_of_runs=0.1),
    "20 of 2,000 exposed, 20 classes": Case(2000, 2000, 20, exposed=20, share_of_runs=0.1),
}


def simulated(case: Case, seed: int) -> Outputs:
    rng = np.random.default_rng(seed)
    member = np.arange(case.members + case.others) < case.members
    label = rng.integers(case.classes, size=len(member))
    label[~member & (rng.random(len(member)) < case.skew)] = 0
    truth = np.eye(case.classes)[label]
    logits = rng.normal(size=truth.shape) + truth * (1.5 + label[:, None] % 2)
    logits[: case.exposed] += 12 * truth[: case.exposed]
    if case.hard:
        logits = 750 * np.eye(case.classes)[logits.argmax(1)] - 750
    return Outputs(member, label, logits, logits.argmax(1))


def strongest_finding(case: Case, seed: int) -> tuple[bool, float, float]:
    """Whether it says "leak", and the highest AUROC and TPR, which a gate goes by."""
    view = View(with_repeats(simulated(case, seed)), PAPER_SETTINGS)
    attacks = [attack for attack in in_suite("grid", "channels") if attack.in_attack_command]
    *found, last = findings(attack_scores(view, attacks), view.outputs).values()
    return any(x["leak"] for x in (*found, last)), last["highest_auroc"], last["highest_tpr"]


if __name__ == "__main__":
    print('| case | "leak" | highest AUROC | highest TPR at 1% |\n|---|---|---|---|')
    for name, case in CASES.items():
        runs = max(1, round(case.share_of_runs * int(sys.argv[1] if sys.argv[1:] else 200)))
        leaks, aurocs, tprs = np.array([strongest_finding(case, seed) for seed in range(runs)]).T
        cells = f"{leaks.sum():.0f} of {runs} | {aurocs.max():.2f} | {tprs.max():.2f}"
        print(f"| {name} | {cells} |", flush=True)
