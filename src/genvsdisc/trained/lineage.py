"""What an audit can make of a fine-tuned model's public base: scores to compare with, and
reference models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from genvsdisc import config
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.classifiers import prompted
from genvsdisc.classifiers.base import CHUNK
from genvsdisc.classifiers.tuned import Encoded, Tuned
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError
from genvsdisc.models.published import quietly
from genvsdisc.pipeline.running.audit_folder import Out
from genvsdisc.pipeline.running.snakemake_internals import is_cluster_profile
from genvsdisc.trained import origin, references
from genvsdisc.trained.recorded import recorded
from genvsdisc.trained.request import Request

TRIED_ROWS = 32  # members, on which a prompt is tried
START_SECONDS = 10
NO_BASE = f"With no base, the strongest attack on its tokens was not run. {origin.NAME_IT}"
MISMATCH = (
    "The reference models fit their rows otherwise than this model does, so better ones may find "
    "more. Give its own settings, as with --config audit='{references: {learning_rate: 2e-5, "
    "epochs: 3, batch_size: 32}}'."
)


def _settings(request: Request) -> Settings:
    layers = config.typed_layers(request.configfile, request.config)
    return config.load(project_dir(), *layers, cluster=is_cluster_profile(request.profile))


class Lineage:
    """Making one refuses a wrong prompt, base or setting, before all the rows are scored."""

    def __init__(self, model: Tuned, request: Request, rows: pd.DataFrame) -> None:
        self.model, self.request, self.rows = model, request, rows
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.doubt: str | None = None  # why a leak might not have shown
        self.matched: dict[str, Any] | None = None
        self.settings = _settings(request) if request.references else None
        if isinstance(model, prompted.Model):
            tried = rows[rows["member"]][:TRIED_ROWS]
            model.try_on(list(tried["fed"]), tried["label"].to_numpy())
        name = request.base or origin.named_by(model)
        self.is_named = bool(name)
        if request.references and not name:
            raise UserError(f"The files of {model.name} do not name its base. {origin.NAME_IT}")
        self.base: origin.Base | None = None
        if name and (request.base or request.references):
            self.base = origin.load(model, name)
        elif name and model.use == "causal":
            with suppress(UserError):  # it may be private, or out of reach
                self.base = origin.load(model, name)

    @cached_property
    @quietly()
    def encoded(self) -> list[Encoded]:
        return self.model.encoded(list(self.rows["fed"]))

    def with_public(self, outputs: Outputs, tell: Callable[[str], None]) -> Outputs:
        """With the base's log-probability of each row, for a language model."""
        if self.model.use != "causal":
            return outputs
        if self.base is None:
            self.warnings.append(NO_BASE)
            self.doubt = NO_BASE if self.request.serves == "logits" else None
            return outputs
        rows, parts = list(map(prompted.only_at, self.encoded, outputs.label)), []
        for first in range(0, len(rows), CHUNK):
            parts.append(self.model.scored(self.base.model, rows[first : first + CHUNK]).logits)
            tell(f"Scored {sum(map(len, parts)):,} of {len(rows):,} texts with the base")
        self.notes.append(f"Its log-probabilities were compared with those of {self.base.name}.")
        return replace(outputs, public=np.concatenate(parts)[:, 0])

    def seconds(self, scoring: float) -> float:
        """For one reference model, from the seconds that it took to score the rows."""
        stated, _ = recorded(self.model.name, int(self.rows["member"].sum()))
        size, epochs = references.size_of(self.model, self.encoded), references.USUAL_EPOCHS
        return START_SECONDS + scoring * size.flops(stated.get("epochs", epochs)) / size.flops(0)

    def references(self, outputs: Outputs, out: Out) -> list[Outputs]:
        assert self.base is not None
        assert self.settings is not None
        count, given = self.request.references, self.settings.audit.references
        plan = references.Plan.of(self.model, self.base, self.encoded, outputs, count, given)
        self.base = None  # the jobs need the memory, and on a GPU the device too
        self.model.model.cpu()
        torch.cuda.empty_cache()
        found = plan.run(self.settings, out, self.request.profile, self.request.cores)
        tuning = plan.wanted.model.tuning
        match = references.match(outputs, found, tuning.loss)
        self.matched = {"count": count, "tuning": tuning.model_dump(), "match": match}
        self.notes.append(plan.note)
        self.warnings += [] if match["close"] else [MISMATCH]
        return found
