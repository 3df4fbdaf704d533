"""Reference models for an audit: how they are to be trained, their run through the workflow, and
how well they match the audited model."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.audit.references import reference_nodes
from genvsdisc.classifiers import checkpoint, prompted
from genvsdisc.classifiers.tuned import Encoded, Tuned
from genvsdisc.config.settings import GivenTuning, Settings
from genvsdisc.data.model_ids import model_id
from genvsdisc.data.rows import Floats, Ints
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.running import worker
from genvsdisc.pipeline.running.audit_folder import Out
from genvsdisc.pipeline.running.targets import REFERENCES
from genvsdisc.store.folders import Store, Task
from genvsdisc.store.keys import digest
from genvsdisc.store.specs.references import (
    Loss,
    ReferenceRowsSpec,
    References,
    ReferenceSpec,
    Size,
    Tuning,
)
from genvsdisc.trained.origin import Base
from genvsdisc.trained.recorded import recorded

ROWS, SHAPE, ADAPTER, LOGITS = "rows.parquet", "model.json", "adapter_config.json", "logits.parquet"
UNKEYED = ("transformers_version", "_name_or_path", "id2label", "label2id", "peft_version", "dtype")
# Where no setting is recorded:
USUAL_EPOCHS, MOST_EPOCHS, BATCH, HEAD_RATE = 4, 12, 16, 1e-3
DRIFT = 1.0  # in n steps, Adam moves a weight by about this × its rate × √n
SAMPLE = 64  # members, to tell which tokens were trained on
LEAST_GAIN = 0.05  # nats a token over the base, on a prompt that was trained on


def losses(logits: Floats, n_tokens: Ints | None, label: Ints, loss: Loss) -> Floats:
    """(N,): per token for a language model that was trained on all, and otherwise of the label."""
    rows = np.arange(len(label))
    if n_tokens is not None and loss == "all":
        return np.asarray(-logits[rows, label] / n_tokens)
    return np.asarray(-log_softmax(logits, axis=1)[rows, label])


def size_of(model: Tuned, rows: Sequence[Encoded]) -> Size:
    parameters = sum(weights.numel() for weights in model.model.parameters())
    table = model.model.get_input_embeddings().weight.numel()
    tokens = sum(len(model.example(row, 0, answer_only=False)["input_ids"]) for row in rows)
    other_endings = sum(len(ending) - 1 for row in rows for ending in row.get("endings", ())[1:])
    return Size(
        parameters=parameters,
        multiplied=parameters if model.use == "causal" else max(1, parameters - table),
        trained_tokens=tokens,
        scored_tokens=tokens + other_endings,
    )


def _loss_of(model: Tuned, base: Base, members: Sequence[Encoded]) -> Loss:
    """A model that was tuned on its prompts finds them likelier than its base does."""
    if not isinstance(model, prompted.Model) or not model.prompt.writes_label:
        return "all"
    prompts = [
        row | {"stem": [], "endings": [row["stem"]], "starts": row["starts"][:1]}
        for row in members[:SAMPLE]
    ]
    tuned, public = (model.scored(each, prompts) for each in (model.model, base.model))
    assert tuned.n_tokens is not None
    gain = (tuned.logits - public.logits).sum() / tuned.n_tokens.sum()
    return "all" if gain > LEAST_GAIN else "answer"


def _tuning(
    model: Tuned, base: Base, rows: Sequence[Encoded], outputs: Outputs, given: GivenTuning
) -> tuple[Tuning, str]:
    """With a sentence on where it comes from."""
    members = sorted(compress(rows, outputs.member), key=digest)
    found, is_whole = recorded(model.name, len(members))
    source = "as its training_args.bin records"
    if not found:
        steps = USUAL_EPOCHS * math.ceil(len(members) / BATCH)
        rate = base.moved / DRIFT / math.sqrt(steps) if base.moved else HEAD_RATE
        found = {"learning_rate": float(f"{rate:.0e}"), "epochs": MOST_EPOCHS, "batch_size": BATCH}
        found |= {"schedule": "constant"}
        source = "estimated from how far its weights are from the base's"
    if stated := given.model_dump(exclude_none=True):
        source += f", but for the {' and '.join(stated)} that you gave"
    found |= {"loss": given.loss or _loss_of(model, base, members)} | stated
    length = f"for {found['epochs']:g} epochs"
    if not (is_whole or given.epochs):
        fit = losses(outputs.logits, outputs.n_tokens, outputs.label, found["loss"])
        found["stop_at_loss"] = float(f"{fit[outputs.member].mean():.2g}")
        length = f"until it fitted its rows as the model fits its own, {length} at most"
    on = {"all": "every token", "answer": "the answer alone"}[found["loss"]]
    tokens = f" The loss was on {on}." if model.use == "causal" else ""
    return Tuning(**found), (
        f"Each reference model is {base.name}, fine-tuned on a random half of all the rows "
        f"{length}, in batches of {found['batch_size']} at a rate of {found['learning_rate']:g}. "
        f"Those settings are {source}.{tokens}"
    )


def _keyed(stated: dict[str, Any]) -> dict[str, Any]:
    """Without what may differ between two saves of one model."""
    kept = {key: value for key, value in stated.items() if key not in UNKEYED}
    modules = {k: sorted(v) for k, v in kept.items() if "modules" in k and isinstance(v, list)}
    return kept | modules


@dataclass(frozen=True)
class Plan:
    wanted: References
    files: dict[str, Any]  # those of the `prepare` folder that are JSON
    rows: pd.DataFrame  # in an order that tells nothing of who is a member
    note: str

    @classmethod
    def of(
        cls,
        model: Tuned,
        base: Base,
        rows: Sequence[Encoded],
        outputs: Outputs,
        count: int,
        given: GivenTuning,
    ) -> "Plan":
        frame = pd.DataFrame({"tokens": list(map(json.dumps, rows)), "label": outputs.label})
        frame = frame.sort_values(["tokens", "label"], kind="stable")
        config = model.model.config
        shape = {
            "config": _keyed(json.loads(config.to_json_string(use_diff=False))),
            "classes": config.num_labels,
            "frozen": base.frozen,
            "padding_side": model.tokenizer.padding_side if model.use == "classifier" else "right",
        }
        files = {SHAPE: shape}
        if model.adapted:
            adapter = _keyed(checkpoint.json_of(model.name, ADAPTER))
            files[ADAPTER] = adapter | {"base_model_name_or_path": None, "inference_mode": False}
        tuning, note = _tuning(model, base, rows, outputs, given)
        name = str(Path(base.name).absolute()) if Path(base.name).is_dir() else base.name
        model_id(name)  # refuses a folder that lacks a file
        wanted = References(
            rows=ReferenceRowsSpec(digest=digest([json.dumps(files), frame.to_numpy().tolist()])),
            base=name,
            model=ReferenceSpec(use=model.use, tuning=tuning, size=size_of(model, rows)),
            count=count,
        )
        return cls(wanted, files, frame, note)

    def _write_rows(self, spec: ReferenceRowsSpec, task: Task) -> None:
        self.rows.to_parquet(task.output / ROWS, index=False)
        for name, content in self.files.items():
            (task.output / name).write_text(json.dumps(content, indent=1))

    def run(
        self, settings: Settings, out: Out, profile: str | None, cores: int | None
    ) -> list[Outputs]:
        """Trains those that the store lacks. Gives each one's answers, in the audit's order."""
        audit = settings.audit.model_copy(update={"planned": self.wanted})
        changes = {"audit": audit, "results": settings.results.absolute(), "out": Path()}
        settings = settings.model_copy(update=changes)
        store, nodes = Store(settings.results), reference_nodes(self.wanted)
        if not all(store.has(node.folder) for node in nodes):
            job = JobFile(orders=(), execution=settings.execution)
            worker.build(Order.of(nodes[0].upstream["rows"]), job, runner=self._write_rows)
            if out.run(REFERENCES, settings, profile, cores):
                raise UserError(
                    "The reference models were not all trained: see above. Finished work is kept, "
                    "so run the same command again."
                )
        return [self._outputs(store.open(node.folder)) for node in nodes]

    def _outputs(self, folder: Path) -> Outputs:
        found = pd.read_parquet(folder / LOGITS).set_axis(self.rows.index).sort_index()
        columns = {name: found[name].to_numpy() for name in found if not name.startswith("logit_")}
        return Outputs(logits=found.filter(like="logit_").to_numpy(), **columns)


def refuse_rows(spec: ReferenceRowsSpec, task: Task) -> None:
    raise UserError("The rows of these reference models are gone. Run the audit again.")


def match(audited: Outputs, references: Sequence[Outputs], loss: Loss) -> dict[str, Any]:
    """Accuracy and loss on a model's own training rows and on the others. The references are
    `close` if their gap in loss is within a factor of 2 of the audited model's."""

    def fit(outputs: Outputs) -> dict[str, float]:
        right, own = outputs.prediction == outputs.label, outputs.member
        each = losses(outputs.logits, outputs.n_tokens, outputs.label, loss)
        sides = {"member": own, "nonmember": ~own}
        found = {f"{side}_accuracy": right[rows].mean() for side, rows in sides.items()}
        return found | {f"{side}_loss": each[rows].mean() for side, rows in sides.items()}

    fits = pd.DataFrame([fit(audited), pd.DataFrame(map(fit, references)).mean().to_dict()])
    less, more = sorted(fits["nonmember_loss"] - fits["member_loss"])
    model, theirs = fits.to_dict("records")
    return {"model": model, "references": theirs, "close": bool(more <= 2 * less + 0.05)}
