"""The membership paper's claims. `papers.claims` explains how they are written."""

from genvsdisc.papers.claims import (
    LEAST,
    MODEL_KEYS,
    MOST,
    ORDINARY_MODEL,
    ClaimsOn,
    Evidence,
    attack_evidence,
)
from genvsdisc.papers.membership.specs import DivergenceSpec, LdaSpec

ATTACK_RESULTS = attack_evidence("attacks")
DIVERGENCES = Evidence(
    "divergences",
    selects=lambda spec: isinstance(spec, DivergenceSpec),
    keys=(*MODEL_KEYS, "score"),
    prepare="membership.evidence:divergences",
)
LDA = Evidence(
    "lda",
    selects=lambda spec: isinstance(spec, LdaSpec),
    keys=("attack", "prior", "contaminated", "d", "n_train", "mu"),
    prepare="membership.evidence:lda",
)

# A model's leakage is the AUROC of the GBM attack on its logits, unless a claim says otherwise.
leak = ClaimsOn(ATTACK_RESULTS, "auroc", attack="gbm_logits", **ORDINARY_MODEL)
divergence = ClaimsOn(DIVERGENCES, "excess")
lda = ClaimsOn(LDA, "auroc", prior=0.5, contaminated=False)

AR_OVER_DISC = ("paradigm", "ar", "disc")
DISC_OVER_AR = ("paradigm", "disc", "ar")
LOGITS_OVER_PROBS = ("attack", "gbm_logits", "gbm_probs")

# fmt: off
CLAIMS = (
    leak("abstract", "AR leaks more than DISC", AR_OVER_DISC),
    leak("abstract", "DIFF leaks more than DISC", ("paradigm", "diff", "disc")),
    leak("abstract", "Scoring every label leaks more than one pass of the same model",
         ("paradigm", "par_kpass", "par")),
    lda("section 3.2", "On few rows, LDA is more accurate than logistic regression",
        ("attack", "lda_prob", "lr_prob"), value="accuracy", n_train=LEAST),
    lda("section 3.2", "LDA's joint score leaks more than its posterior",
        ("attack", "lda_log_joint", "lda_prob")),
    lda("section 3.2", "More dimensions leak more", ("d", MOST, LEAST), attack="lda_log_joint"),
    lda("section 3.2", "With outliers, logistic regression is the more accurate",
        ("attack", "lr_prob", "lda_prob"), value="accuracy", contaminated=True),
    leak("section 5", "AR leaks more than MLM", ("paradigm", "ar", "mlm")),
    leak("section 5", "DIFF leaks more than MLM", ("paradigm", "diff", "mlm")),
    leak("section 5", "AR's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="ar"),
    leak("section 5", "DIFF's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="diff"),
    leak("section 5", "AR leaks more as it grows", ("size", MOST, LEAST), paradigm="ar"),
    leak("section 5", "With no early stopping, fewer rows leak more", ("n_train", LEAST, MOST),
         attack="log_loss", fixed_epochs=MOST),
    leak("section 6", "P-AR leaks less than AR", ("paradigm", "ar", "par")),
    divergence("section 6", "P-AR memorises its texts all the same", paradigm="par",
               score="marginal"),
    leak("section 6", "Clipping makes AR leak less", ("clip", 0, MOST), paradigm="ar"),
    leak("section 6", "Clipping costs AR utility", ("clip", 0, MOST), paradigm="ar", value="f1"),
    leak("section 6", "Temperature leaves the attack on logits as it is", ("temperature", MOST, 1),
         expect="flat"),
    leak("section 7", "DISC classifies better than AR", DISC_OVER_AR, value="f1"),
    leak("section 7", "AR leaks more than DISC at the least budget of passes", AR_OVER_DISC,
         queries=LEAST),
    leak("section 7", "Pretrained GPT-2 leaks more than pretrained BERT", AR_OVER_DISC,
         pretrained=True),
)
# fmt: on
