"""The claims of the tracing notes. `papers.claims` explains how they are written."""

from genvsdisc.papers.claims import ClaimsOn, Evidence
from genvsdisc.papers.tracing.specs import TracingSpec

SCORES = Evidence(
    "tracing",
    selects=lambda spec: isinstance(spec, TracingSpec),
    keys=("mechanism",),
    prepare="tracing.evidence:moments",
)

tracing = ClaimsOn(SCORES, mechanism="shrink")

# fmt: off
CLAIMS = (
    tracing("OUT", "A non-member's mean score is 0", value="out_mean", expect="flat"),
    tracing("OUT", "Its variance is below 2(d/n + α²d)", value="below_variance"),
    tracing("IN", "With no error, a member's mean score is d/n", value="in_excess",
            mechanism="exact", expect="flat"),
    tracing("IN", "Under the worst bounded error, it is above d(1 - α)/n", value="above_bound"),
)
# fmt: on
