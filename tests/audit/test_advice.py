import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from genvsdisc.audit.advice import recommend, to_try
from genvsdisc.audit.candidates import title

NAMES = ["disc", "ar", "mlm", "tfidf", "naive_bayes", "pretrained"]


def finding(auroc):
    counts = {
        "members": 1000,
        "detectable": 10,
        "found": 10,
        "chance": 10,
        "tpr": 0.01,
        "only_class": None,
    }
    shown = {"attack": "log_loss", "leak": auroc > 0.53, "shown_by": ["auroc"]}
    return counts | shown | {"auroc": auroc, "auroc_ci": (auroc - 0.02, auroc + 0.02)}


def models(**rows):
    table = pd.DataFrame(rows, index=["f1", "probabilities", "logits"]).T
    for exposure in ("probabilities", "logits"):
        table[f"{exposure}_low"] = table[exposure] - 0.02
        table[f"{exposure}_high"] = table[exposure] + 0.02
    leakage = [
        {e: finding(row[e]) for e in ("probabilities", "logits")} for _, row in table.iterrows()
    ]
    return table.assign(
        leakage=leakage,
        **{"probabilities_tpr_at_0.01": 0.1, "missed": [[]] * len(table)},
        beats_majority=table["f1"] > 0.5,
        learned=True,
        title=[title(name) for name in table.index],
        accuracy=0.8,
        judged_accuracy=table["f1"],
        judged_f1=table["f1"],
        cautious_f1=table["f1"],
        judged_rows=1000,
        rare_groups=None,
        worst_group_rows=50,
        worst_group="the class rare",
        worst_group_high=0.8,
        worst_group_accuracy=0.7,
    )


def advice(table, **options):
    choice, lines = recommend(table, list("abcdef"), **{"controls_pass": True} | options)
    return choice, " ".join(lines)


def test_the_recommendation_follows_from_the_numbers():
    results = models(disc=[0.8, 0.6, 0.6], ar=[0.797, 0.52, 0.9], mlm=[0.4, 0.5, 0.5])
    choice, text = advice(results)
    assert (choice, "Never expose the logits of AR" in text) == ("ar", True)
    assert advice(results, controls_pass=False)[0] == "disc"
    choice, text = advice(results.assign(cautious_f1=[0.8, 0.7, 0.4]))
    assert (choice, "AR leaks less" in text) == ("disc", True)
    assert "on the class rare" in advice(results.assign(worst_group_high=0.5))[1]


def test_missed_classes_are_named_and_too_many_mean_ship_none():
    results = models(disc=[0.7, 0.5, 0.5])
    assert "never predicts a, b." in advice(results.assign(missed=[["a", "b"]]))[1]
    for hopeless in (results.assign(missed=[list("abc")]), results.assign(beats_majority=False)):
        choice, text = advice(hopeless)
        assert (choice, text[:18]) == (None, "Ship none of these")
    rivals = models(disc=[0.8, 0.5, 0.5], tfidf=[0.803, 0.9, 0.9]).assign(missed=[list("abc"), []])
    assert advice(rivals)[0] == "tfidf"


@given(st.lists(st.tuples(st.integers(796, 808), st.integers(50, 55)), min_size=6, max_size=6))
def test_no_model_beats_the_recommended_one_on_both(numbers):
    rows = {name: [f1 / 1000, x / 100, 1] for name, (f1, x) in zip(NAMES, numbers, strict=True)}
    f1, leak, _ = rows[advice(models(**rows))[0]]
    assert f1 >= max(row[0] for row in rows.values()) - 0.005 - 1e-9
    assert not any(a >= f1 and b <= leak and (a, b) != (f1, leak) for a, b, _ in rows.values())


def test_a_defence_is_advised_only_where_the_chosen_model_leaks():
    for leakage, advised in (([0.7, 0.7], True), ([0.5, 0.9], True), ([0.5, 0.51], False)):
        text = advice(
            models(ar=[0.8, *leakage]), defence=to_try("genvsdisc audit a.csv --epsilon 8")
        )[1]
        assert ("genvsdisc audit a.csv --epsilon 8" in text) == advised


def test_with_groups_the_worst_one_decides_and_its_cost_and_leak_are_stated():
    rare = [{"auroc": x, "auroc_ci": (x - 0.05, x + 0.05)} for x in (0.6, 0.7, 0.8)]
    results = models(
        tfidf=[0.8, 0.5, 0.5], frozen_for_groups=[0.74, 0.6, 0.6], frozen=[0.6, 0.5, 0.5]
    ).assign(smoothed_worst_group=[0.2, 0.5, 0.505], rare_groups=rare, beats_majority=False)
    choice, text = advice(results, grouped=True)
    assert choice == "frozen_for_groups"
    assert "costs 6.0 points of accuracy against TF-IDF" in text
    assert "AUROC of 0.70 (0.65 to 0.75), where 0.5 is guessing. With TF-IDF it has 0.60" in text
    assert advice(results.assign(learned=[True, False, False]), grouped=True)[0] == "tfidf"
