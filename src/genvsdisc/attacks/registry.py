"""The membership inference attacks.

An attack gives each row a score, which is higher where the row seems to be a member. A record here
says all that the tables, the report and the audit must know of it. Its function is named and not
imported, since planning reads this list and must load no numerical library.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from genvsdisc.store.specs.results import Suite

Exposure = Literal["labels", "probabilities", "logits"]  # what a service returns
EXPOSURES: tuple[Exposure, ...] = get_args(Exposure)  # each reveals those before it


@dataclass(frozen=True)
class Attack:
    name: str
    label: str
    function: str  # module:function in this package, from a `View` to a score for each row
    sees: Exposure  # what it needs. Logits reveal more than their softmax
    suite: Suite = "grid"
    needs_likelihoods: bool = False  # it is run only where the logits are log p(x, y)
    learned: bool = False  # it is fitted on known members, so it must be cross-fitted
    in_attack_command: bool = True  # `genvsdisc attack` and `api.attack` run it
    version: int = 1  # part of the keys of attack results: raise it when the scores change


# fmt: off
_REGISTERED = (
    # The membership paper's six (section 4 and appendix B.2).
    Attack("max_prob", "Max probability", "thresholds:max_prob", "probabilities"),
    Attack("entropy", "Entropy", "thresholds:entropy", "probabilities"),
    Attack("ground_truth", "Ground truth", "thresholds:true_label", "probabilities"),
    Attack("log_loss", "Log-loss", "thresholds:true_label", "probabilities"),
    Attack("gbm_probs", "GBM-probs", "gbm:on_probs", "probabilities", learned=True, version=2),
    Attack("gbm_logits", "GBM-logits", "gbm:on_logits", "logits", learned=True, version=2),
    # Our stronger form of the last.
    Attack("gbm_channels", "GBM-channels", "gbm:on_channels", "logits", "channels", learned=True,
           version=2),
    # Thresholds on the parts of log p(x, y) = log p(x) + log p(y | x).
    Attack("modified_entropy", "Modified entropy", "thresholds:modified_entropy", "probabilities",
           "channels"),
    Attack("conditional", "p(y | x)", "channels:conditional", "probabilities",
           "channels", in_attack_command=False),
    Attack("marginal", "p(x)", "channels:marginal", "logits",
           "channels", needs_likelihoods=True),
    Attack("joint", "p(x, y)", "channels:joint", "logits",
           "channels", needs_likelihoods=True),
    Attack("conditional_sum", "p(y | x), summed", "channels:conditional_sum", "probabilities",
           "channels", needs_likelihoods=True, in_attack_command=False),
    Attack("marginal_sum", "p(x), summed", "channels:marginal_sum", "logits",
           "channels", needs_likelihoods=True, in_attack_command=False),
    Attack("joint_sum", "p(x, y), summed", "channels:joint_sum", "logits",
           "channels", needs_likelihoods=True, in_attack_command=False),
    # Attacks that compare a fine-tuned model with the public one that it started from.
    Attack("public_gain", "Gain over the public model", "public:gain", "logits",
           "public", in_attack_command=False),
    Attack("public_residual", "Gain, allowing for length", "public:residual", "logits",
           "public", needs_likelihoods=True, in_attack_command=False),
    Attack("gbm_public", "GBM-public", "public:with_gbm", "logits",
           "public", learned=True, in_attack_command=False, version=2),
    # Attacks that compare the model with reference models.
    Attack("lira_online_conditional", "LiRA, online, on p(y | x)",
           "calibrated:lira_online_conditional", "probabilities", "calibrated"),
    Attack("lira_offline_conditional", "LiRA, offline, on p(y | x)",
           "calibrated:lira_offline_conditional", "probabilities", "calibrated"),
    Attack("lira_standardised_conditional", "LiRA, standardised, on p(y | x)",
           "calibrated:lira_standardised_conditional", "probabilities", "calibrated"),
    Attack("rmia_conditional", "RMIA, on p(y | x)",
           "calibrated:rmia_conditional", "probabilities", "calibrated", version=2),
    Attack("gbm_references_conditional", "GBM-references, on p(y | x)",
           "calibrated:gbm_conditional", "probabilities", "calibrated", learned=True),
    Attack("lira_online_joint", "LiRA, online, on p(x, y)", "calibrated:lira_online_joint",
           "logits", "calibrated", needs_likelihoods=True),
    Attack("lira_offline_joint", "LiRA, offline, on p(x, y)", "calibrated:lira_offline_joint",
           "logits", "calibrated", needs_likelihoods=True),
    Attack("lira_standardised_joint", "LiRA, standardised, on p(x, y)",
           "calibrated:lira_standardised_joint", "logits", "calibrated", needs_likelihoods=True),
    Attack("rmia_joint", "RMIA, on p(x, y)", "calibrated:rmia_joint",
           "logits", "calibrated", needs_likelihoods=True, version=2),
    Attack("gbm_references_joint", "GBM-references, on p(x, y)", "calibrated:gbm_joint",
           "logits", "calibrated", needs_likelihoods=True, learned=True),
    # For a user's own model: attacks on its labels, and those that allow for how hard a row is.
    Attack("correct", "Right or wrong", "difficulty:correct", "labels", "audit"),
    Attack("correct_if_hard", "Right on a hard row", "difficulty:correct_if_hard", "labels",
           "audit", in_attack_command=False),
    Attack("sure_if_hard", "Sure of a hard row", "difficulty:sure_if_hard", "probabilities",
           "audit", learned=True, in_attack_command=False),
    # Choices among all of the above that were run, so these come last.
    Attack("strongest", "Strongest", "strongest:by_auroc", "logits", "strongest", learned=True),
    Attack("strongest_probabilities", "Strongest on probabilities", "strongest:on_probabilities",
           "probabilities", "strongest", learned=True),
    Attack("strongest_tpr", "Strongest at few false positives", "strongest:by_tpr", "logits",
           "strongest", learned=True),
)
# fmt: on

ATTACKS = {attack.name: attack for attack in _REGISTERED}


def in_suite(*suites: Suite) -> list[Attack]:
    return [attack for attack in _REGISTERED if attack.suite in suites]


def run_with(suite: Suite) -> list[Attack]:
    """The attacks of one stored result. The calibrated attacks are judged on fewer rows than the
    others, so those are run again beside them, to be compared on the same rows."""
    if suite == "calibrated":
        return in_suite("grid", "channels", "calibrated", "strongest")
    if suite == "strongest":
        return in_suite("grid", "channels", "public", "strongest")
    return in_suite(suite)


def versions(attacks: list[Attack]) -> tuple[str, ...]:
    """What enters a key, so that a new or changed attack is run on the stored logits."""
    return tuple(f"{attack.name}@{attack.version}" for attack in attacks)
