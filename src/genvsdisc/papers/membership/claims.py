"""The membership paper's claims. `papers.claims` explains how they are written."""

from genvsdisc.papers.claims import (
    LARGE,
    LEAST,
    MODEL_KEYS,
    MOST,
    ORDINARY_MODEL,
    AtMost,
    ClaimsOn,
    Correction,
    Evidence,
    Headline,
    attack_evidence,
    study_evidence,
)
from genvsdisc.papers.membership.specs import DivergenceSpec, LdaSpec, LemmaSpec

FOUR_PARADIGMS = ("disc", "ar", "mlm", "diff")
IMBALANCED = ("sst5", "emotion", "hate_speech")
ON_PROBABILITIES = ("max_prob", "entropy", "ground_truth", "log_loss", "gbm_probs")

ATTACK_RESULTS = attack_evidence("attacks")
PRETRAINED = study_evidence("tables/table21")
PROGRESS = study_evidence("figures/beyond/progress", "membership.evidence:progress")
DIVERGENCES = Evidence(
    "divergences",
    selects=lambda spec: isinstance(spec, DivergenceSpec),
    keys=(*MODEL_KEYS, "score"),
    prepare="membership.evidence:divergences",
    parts=("logits", "training"),
    result_of=lambda graph, cell: graph.logits(cell.as_trained()),
)
LDA = Evidence(
    "lda",
    selects=lambda spec: isinstance(spec, LdaSpec),
    keys=("attack", "prior", "contaminated", "d", "n_train", "mu"),
    prepare="membership.evidence:lda",
)
LEMMAS = Evidence("lemmas", selects=lambda spec: isinstance(spec, LemmaSpec), keys=("lemma",))

# A model's leakage is the AUROC of the GBM attack on its logits, unless a claim says otherwise.
leak = ClaimsOn(
    ATTACK_RESULTS,
    "auroc",
    "figures/fig2",
    attack="gbm_logits",
    paradigm=FOUR_PARADIGMS,
    size=LARGE,
    paper_layers=12,
    **ORDINARY_MODEL,
)
table1 = ClaimsOn(
    ATTACK_RESULTS,
    "auroc",
    "tables/table1",
    paper_layers=12,
    **leak.where | {"attack": "gbm_probs", "n_train": MOST},
)
fine_tuned = ClaimsOn(PRETRAINED, "auroc", PRETRAINED.study, attack="gbm_logits")
divergence = ClaimsOn(DIVERGENCES, "excess", "tables/table3")
lda = ClaimsOn(LDA, "auroc", "figures/fig1", prior=0.5, contaminated=False)
lemma = ClaimsOn(LEMMAS, "counterexamples", "tables/lemmas", is_identity=True)

AR_OVER_DISC = ("paradigm", "ar", "disc")
DISC_OVER_AR = ("paradigm", "disc", "ar")
LOGITS_OVER_PROBS = ("attack", "gbm_logits", "gbm_probs")
FEW = AtMost(256)
MANY = (4096, float("inf"))  # Table 9's numbers of rows
FEW_OVER_MANY = ("n_train", LEAST, MOST)
LARGEST_OVER_SMALLEST = ("size", MOST, LEAST)
TABLE_16_EPOCHS = 20
UNCLIPPED_OVER_CLIPPED = ("clip", 0, MOST)

LEAKS_MORE = Headline(
    "a generative classifier gives away which texts it was trained on, more than a discriminative "
    "one does",
    "Given a model's raw class scores, an attacker tells its training texts from others with an "
    "AUROC of {0:.2f} for the generative one and {1:.2f} for the discriminative one, where 0.5 is "
    "guessing. That is with scores per token, and with the paper's stopping rules, which train the "
    "two for different times.",
    axis="Attacker's success (AUROC)",
)
BY_PROBABILITIES = Headline("the same goes for an attacker who sees only probabilities")
ONE_LAYER = Correction(
    "The extra leak needs no large model. The paper finds none with one layer, and we do, with a "
    "one-layer model that has learned to classify.",
    "The generative model's extra AUROC",
)
DIFFUSION = Correction(
    "A diffusion model is not always the least private. Ours leaks less than the model that writes "
    "word by word, though the paper trains it far longer.",
    "How much lower its AUROC is",
)

# fmt: off
CLAIMS = (
    leak("abstract", "AR leaks more than DISC", AR_OVER_DISC, headline=LEAKS_MORE),
    leak("abstract", "DIFF leaks more than DISC", ("paradigm", "diff", "disc")),
    leak("abstract", "Scoring every label leaks more than one pass of the same model",
         ("paradigm", "par_kpass", "par"), shown_in="tables/table2"),
    lemma("section 3.1", "Leakage is bounded by a marginal and a conditional term (Lemma 3.1)",
          lemma="3.1", expect="none"),
    lemma("section 3.1", "Joint scores leak at least as much as their softmax (Lemma 3.2)",
          lemma="3.2", expect="none"),
    lda("section 3.2", "On few rows, LDA is more accurate than logistic regression",
        ("attack", "lda_prob", "lr_prob"), value="accuracy", n_train=LEAST),
    lda("section 3.2", "LDA's joint score leaks more than its posterior",
        ("attack", "lda_log_joint", "lda_prob")),
    lda("section 3.2", "LDA's joint score leaks more than logistic regression",
        ("attack", "lda_log_joint", "lr_prob")),
    lda("section 3.2", "More dimensions leak more", ("d", MOST, LEAST), attack="lda_log_joint"),
    lda("section 3.2", "More dimensions widen the gap between LDA's joint score and its posterior",
        ("attack", "lda_log_joint", "lda_prob"), ("d", MOST, LEAST)),
    lda("section 3.2", "More dimensions cost accuracy", ("d", LEAST, MOST), value="accuracy",
        attack=("lda_prob", "lr_prob")),
    lda("section 3.2", "With outliers, LDA's joint score still leaks more than logistic regression",
        ("attack", "lda_log_joint", "lr_prob"), contaminated=True, prior=None,
        shown_in="figures/fig30"),
    lda("section 3.2", "With outliers and balanced classes, LDA's joint score leaks more too",
        ("attack", "lda_log_joint", "lr_prob"), contaminated=True, shown_in="figures/fig30"),
    lda("section 3.2", "With outliers, it does so on the fewest rows in the most dimensions",
        ("attack", "lda_log_joint", "lr_prob"), contaminated=True, n_train=LEAST, d=MOST,
        shown_in="figures/fig30"),
    lda("section 3.2", "With outliers, logistic regression is the more accurate",
        ("attack", "lr_prob", "lda_prob"), value="accuracy", contaminated=True, prior=None,
        shown_in="figures/fig30"),
    leak("section 5", "AR leaks more than DISC through its probabilities too", AR_OVER_DISC,
         attack="gbm_probs", headline=BY_PROBABILITIES),
    table1("section 5", "With the most rows, AR's probabilities leak more than DISC's",
           AR_OVER_DISC),
    table1("section 5", "With the most rows, DIFF's probabilities leak more than DISC's",
           ("paradigm", "diff", "disc")),
    table1("section 5", "With the most rows, AR's probabilities leak more than MLM's",
           ("paradigm", "ar", "mlm")),
    table1("section 5", "With the most rows, DIFF's probabilities leak more than MLM's",
           ("paradigm", "diff", "mlm")),
    table1("section 5", "With the most rows, the GBM beats the log-loss attack on AR and DIFF",
           ("attack", "gbm_probs", "log_loss"), paradigm=("ar", "diff")),
    leak("section 5", "With one layer, AR leaks no more than DISC", DISC_OVER_AR, expect="no worse",
         size=None, layers=1, paper_layers=1, n_train=MANY, shown_in="tables/table9",
         correction=ONE_LAYER),
    leak("section 5", "AR leaks more than MLM", ("paradigm", "ar", "mlm")),
    leak("section 5", "DIFF leaks more than MLM", ("paradigm", "diff", "mlm")),
    leak("appendix H.3", "MLM is the most private: DISC leaks more too",
         ("paradigm", "disc", "mlm")),
    leak("appendix H.3", "DIFF is the least private: it leaks more than AR too",
         ("paradigm", "diff", "ar"), correction=DIFFUSION),
    leak("section 5", "AR's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="ar"),
    leak("section 5", "DIFF's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="diff"),
    leak("section 5", "DISC's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="disc"),
    leak("section 5", "MLM's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="mlm"),
    leak("section 5", "The log-loss attack is stronger than the one on the top probability",
         ("attack", "log_loss", "max_prob")),
    leak("section 5", "The log-loss attack is stronger than the one on entropy",
         ("attack", "log_loss", "entropy")),
    leak("section 5", "The GBM on probabilities is stronger than the log-loss attack",
         ("attack", "gbm_probs", "log_loss")),
    leak("section 5", "At 10% false positives, AR's logits expose more members than DISC's",
         AR_OVER_DISC, value="tpr_at_0.1", shown_in="tables/table19"),
    leak("section 5", "At 10% false positives, AR's probabilities expose more members too",
         AR_OVER_DISC, value="tpr_at_0.1", attack=ON_PROBABILITIES, shown_in="tables/table19"),
    leak("section 5", "The rarest class's extra leakage is larger in DISC than in AR",
         DISC_OVER_AR, value="class_gap", value_range=(-1, 1), dataset=IMBALANCED,
         shown_in="figures/survey"),
    leak("section 5", "The rarest class's extra leakage is larger in MLM than in DIFF",
         ("paradigm", "mlm", "diff"), value="class_gap", value_range=(-1, 1), dataset=IMBALANCED,
         shown_in="figures/survey"),
    leak("section 5", "AR leaks more as it grows", LARGEST_OVER_SMALLEST, paradigm="ar",
         n_train=MANY, shown_in="tables/table9").or_on(PROGRESS, n_train=None),
    leak("section 5", "DISC's leakage stays flat as it grows", LARGEST_OVER_SMALLEST,
         paradigm="disc", expect="flat", n_train=MANY, shown_in="tables/table9",
         ).or_on(PROGRESS, n_train=None),
    leak("section 5", "The gap between AR and DISC widens as they grow", AR_OVER_DISC,
         LARGEST_OVER_SMALLEST, n_train=MANY, shown_in="tables/table9",
         ).or_on(PROGRESS, n_train=None),
    # Table 16's row for the logits is nearly flat, so that attack has a claim of its own.
    leak("section 5", "With no early stopping, fewer rows leak more", FEW_OVER_MANY,
         attack=ON_PROBABILITIES, fixed_epochs=MOST, shown_in="tables/table16",
         ).or_on(PROGRESS, size=None, fixed_epochs=TABLE_16_EPOCHS),
    leak("section 5", "With no early stopping, fewer rows leak more through the logits too",
         FEW_OVER_MANY, fixed_epochs=MOST, shown_in="tables/table16",
         ).or_on(PROGRESS, size=None, fixed_epochs=TABLE_16_EPOCHS),
    leak("section 6", "On few rows, AR classifies better than DISC", AR_OVER_DISC, value="f1",
         n_train=FEW, tested_there=False),
    leak("section 6", "On few rows, DIFF classifies better than DISC", ("paradigm", "diff", "disc"),
         value="f1", n_train=FEW, tested_there=False),
    leak("section 6", "P-AR leaks less than AR", ("paradigm", "ar", "par"),
         shown_in="tables/table2"),
    leak("section 6", "When it scores every label, P-AR leaks no less than AR",
         ("paradigm", "par_kpass", "ar"), expect="no worse", shown_in="tables/table2"),
    leak("section 6", "P-AR classifies no worse than AR", ("paradigm", "par", "ar"), value="f1",
         expect="no worse", tested_there=False, shown_in="tables/table2"),
    divergence("section 6", "P-AR memorises its texts all the same", paradigm="par",
               score="marginal", value_range=(-1, 1)),
    # In Table 17 the attack on logits sees them unclipped, so only the probabilities can change.
    leak("section 6", "Clipping makes AR leak less", UNCLIPPED_OVER_CLIPPED, paradigm="ar",
         attack="gbm_probs", shown_in="tables/table17"),
    leak("section 6", "Clipping makes AR leak less when the clipped logits are exposed",
         UNCLIPPED_OVER_CLIPPED, paradigm="ar", tested_there=False,
         shown_in="tables/table17"),
    leak("section 6", "Clipping leaves DISC's leakage as it is", UNCLIPPED_OVER_CLIPPED,
         paradigm="disc", attack="gbm_probs", expect="flat", shown_in="tables/table17"),
    leak("section 6", "Clipping leaves DISC's utility as it is", UNCLIPPED_OVER_CLIPPED,
         paradigm="disc", value="f1", expect="flat", shown_in="tables/table17"),
    leak("section 6", "Clipping costs AR utility", UNCLIPPED_OVER_CLIPPED, paradigm="ar",
         value="f1", shown_in="tables/table17"),
    leak("section 6", "Temperature leaves the attack on logits as it is", ("temperature", MOST, 1),
         paradigm=("disc", "ar"), expect="flat", is_identity=True, shown_in="tables/table18"),
    leak("section 7", "DISC classifies better than AR", DISC_OVER_AR, value="f1"),
    leak("section 7", "DISC classifies better than MLM", ("paradigm", "disc", "mlm"), value="f1"),
    leak("section 7", "DISC classifies better than DIFF", ("paradigm", "disc", "diff"), value="f1"),
    leak("section 7", "AR leaks more than DISC at the least budget of passes", AR_OVER_DISC,
         queries=LEAST, shown_in="tables/table20"),
    fine_tuned("section 7", "Pretrained GPT-2 leaks more than pretrained BERT", AR_OVER_DISC,
               size=("pretrained", "base")),
    fine_tuned("section 7", "Pretrained AR leaks more than DISC under the strongest attack too",
               AR_OVER_DISC, attack="strongest", tested_there=False),
)
# fmt: on
