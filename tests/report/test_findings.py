from genvsdisc.papers.shortcut.claims import CLAIMS, LABEL_LAST
from genvsdisc.report.findings import corrections
from genvsdisc.report.specs import Kept
from genvsdisc.report.verdicts import Judgement

(CLAIM,) = (claim for claim in CLAIMS if claim.correction is LABEL_LAST)


def said(own, kept):
    values = {"verdict": "", "effect": sum(kept) / 2, "replicates": 3, "survives_holm": False}
    judged = {CLAIM: Judgement("", own and sum(own) / 2, own, survives_holm=True)}
    return " ".join(
        text for _, text in corrections(judged, {CLAIM.text: Kept(interval=kept, **values)})
    )


def test_a_correction_is_shown_only_while_some_run_bears_it_out():
    below, across = (-0.3, -0.1), (-0.1, 0.1)
    assert said(None, across) == said(across, across) == ""
    assert "this run" not in said(None, below)
    assert "may be chance" in said(None, below)
    assert "may be chance" not in said(below, below)
    assert "this run, which does not bear this out; 0.20 (0.10 to 0.30) in our" in said(
        across, below
    )
