"""The claims of the tracing notes. `papers.claims` explains how they are written."""

import math

from genvsdisc.papers.claims import ClaimsOn, Evidence
from genvsdisc.papers.tracing.specs import TracingSpec

SCORES = Evidence(
    "tracing",
    selects=lambda spec: isinstance(spec, TracingSpec),
    keys=("mechanism",),
    prepare="tracing.evidence:moments",
)

UNBOUNDED = (-math.inf, math.inf)
tracing = ClaimsOn(SCORES, mechanism="shrink", is_identity=True)

# fmt: off
CLAIMS = (
    tracing("OUT", "A non-member's mean score is 0", value="out_mean", expect="flat",
            value_range=UNBOUNDED),
    tracing("OUT", "Its variance is below 2(d/n + α²d)", value="below_variance",
            value_range=(-math.inf, 1)),
    tracing("IN", "With no error, a member's mean score is d/n", value="in_excess",
            mechanism="exact", expect="flat", value_range=UNBOUNDED),
    tracing("IN", "Under the worst bounded error, it is above d(1 - α)/n", value="above_bound",
            value_range=UNBOUNDED),
)
# fmt: on
