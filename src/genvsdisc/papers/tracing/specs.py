"""The spec of the simulated tracing attack."""

from genvsdisc.config.studies import TracingStudy
from genvsdisc.store.specs.base import Spec


class TracingSpec(Spec):
    stage, version, runner = "simulate", 1, "genvsdisc.papers.tracing.simulation:run"

    study: TracingStudy
    seeds: tuple[int, ...]
