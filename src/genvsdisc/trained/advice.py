"""What to do about a trained model's leak. A step is advised only where it fits the case."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.attacks.findings import leaks_more
from genvsdisc.attacks.registry import EXPOSURES
from genvsdisc.attacks.users import Assessed
from genvsdisc.audit import private
from genvsdisc.pipeline.running.audit_folder import EXPOSED
from genvsdisc.pipeline.running.console import duration
from genvsdisc.store.specs.execution import OwnDataset
from genvsdisc.system import as_typed
from genvsdisc.trained.request import Request, option

USUAL_REFERENCES = 4
OVERFITTED = 0.05  # the members' accuracy, above that of the others
FITTED = 0.5  # of each class's members. With fewer right, less training would lose a class
MOST_DROPPED = 0.2  # of the members
PRIVATE_ROWS = 3000  # the fewest with which a private model has learned in docs/audit.md

Step = dict[str, Any]  # a text, and the commands for it


def _step(text: str, *commands: str | None) -> Step:
    return {"text": text, "commands": list(commands) if all(commands) else []}


def _unused(stem: Path, word: str, suffix: str = "") -> Path:
    paths = (Path(f"{stem}-{word}{n if n > 1 else ''}{suffix}") for n in count(1))
    return next(path for path in paths if not path.exists())


@dataclass(frozen=True)
class Case:
    found: Assessed
    request: Request | None = None  # None if only scores were given
    reference_seconds: float | None = None  # for one, if it can have any
    names_its_base: bool = False

    def _again(self, name: str, **changes: Any) -> str | None:
        """The same audit in a folder of its own, and compared with this one."""
        if self.request is None or self.request.out is None:
            return None
        out = self.request.out
        changes = {"against": out, "out": Path(f"{out.resolve()}-{name}")} | changes
        return self.request.command(**changes)

    def _serve_less(self) -> Iterator[Step]:
        report, words = self.found.report, self.found.words
        for exposure in reversed(EXPOSURES[: EXPOSURES.index(report["exposure"])]):
            less = report["leakage"].get(exposure)
            few = max(self.found.finding["found"] / 2, 2 * self.found.finding["chance"])
            if less and leaks_more(self.found.finding, less) and less["found"] <= few:
                yield _step(
                    f"Serve only its {words[exposure]}, and keep the model itself to yourself. "
                    f"That costs no accuracy, and the AUROC falls to {less['auroc']:.2f}, with "
                    f"{less['found']:,} training rows found. To judge it that way, use --serves "
                    f"{exposure}.",
                    self._again(exposure, serves=exposure, against=None),
                )
                return

    def _retrained(self, name: str, how: str, **changes: Any) -> list[str | None]:
        """The steps for a new model, which gets a folder of its own."""
        if self.request is None or not self.request.command():
            return []
        model = Path(self.request.model)
        model = _unused(model.resolve() if model.is_dir() else Path(model.name), name)
        audit = self._again(name, model=model, **changes)
        return [f"# Train it again {how}, and save it as --model below. Then:", audit]

    def _checkpoints(self) -> list[Path]:
        """A few that Trainer saved in the model's folder before its last, oldest first."""
        folder = Path(self.request.model) if self.request and self.request.command() else None
        saved = folder.glob("checkpoint-[0-9]*") if folder and folder.is_dir() else ()
        earlier = sorted(saved, key=lambda path: (len(path.name), path.name))[:-1]
        if not earlier:
            return []
        places = {0, len(earlier) // 3, 2 * len(earlier) // 3}
        return [earlier[place] for place in sorted(places)]

    def _stop_earlier(self) -> Iterator[Step]:
        outputs = self.found.outputs
        right, member = outputs.prediction == outputs.label, outputs.member
        own, others = right[member].mean(), right[~member].mean()
        worst = pd.Series(right[member]).groupby(outputs.label[member]).mean().min()
        if self.found.report["exposure"] == "logits" and outputs.n_tokens is not None:
            fit = "It has begun to learn its training texts by heart."
        elif own - others >= OVERFITTED and worst >= FITTED:
            fit = f"It is right on {own:.0%} of its training rows and {others:.0%} of the others."
        else:
            return
        if saved := self._checkpoints():
            yield _step(
                f"Stop earlier. {fit} Audit these checkpoints, and take the last that leaks little "
                "enough. An early one may not have learned every class, so read its worst group.",
                *(self._again(path.name, model=path) for path in saved),
            )
        else:
            yield _step(
                f"Stop earlier. {fit} Train it again for half as long, or with more "
                "regularisation, and compare.",
                *self._retrained("earlier", "for half as many epochs"),
            )

    def _drop_rows(self) -> Iterator[Step]:
        finding, request = self.found.finding, self.request
        is_above_chance = finding["found"] >= 2 * max(1, finding["chance"])
        if finding["tpr"] is None or finding["tpr"] > MOST_DROPPED or not is_above_chance:
            return
        commands: list[str | None] = []
        if request and request.out and request.command():
            file = request.members
            suffix = file.suffix if file.suffix in (".tsv", ".jsonl") else ".csv"
            kept = _unused(file.with_name(file.name.split(".")[0]), "kept", suffix)
            words = ["genvsdisc", "drop", *option("--rows", request.out / EXPOSED)]
            for name in ("text", "label", "pair", "encoding"):
                words += option(f"--{name}", value) if (value := getattr(request, name)) else []
            words += [*option("--out", kept), "--", as_typed(file)]
            again = self._retrained("dropped", "on the rows that were kept", members=kept)
            commands = [shlex.join(words), *again]
        yield _step(
            f"Drop the {finding['found']:,} rows that were found, train it again, and audit again. "
            f"That protects those rows, but others may take their place. {EXPOSED} in the --out "
            "folder lists them.",
            *commands,
        )

    def _train_privately(self) -> Iterator[Step]:
        request = self.request
        if self.found.report["n_members"] < PRIVATE_ROWS:
            return
        command = None
        if request and isinstance(request.members, Path) and not request.pair:
            columns = {"text": request.text, "label": request.label, "groups": tuple(request.group)}
            own = OwnDataset(path=request.members, encoding=request.encoding, **columns)
            command = private.command(own)
        yield _step(
            "Train privately. DP-SGD alone bounds what any attack can find, at a cost in accuracy. "
            "There are enough rows to try it.",
            command,
        )

    def _attack_harder(self) -> Iterator[Step]:
        request = self.request
        if request is None or request.references or self.reference_seconds is None:
            return
        named = request.base or self.names_its_base
        seconds = USUAL_REFERENCES * self.reference_seconds
        yield _step(
            f"See what a stronger attacker finds, with {USUAL_REFERENCES} reference models. They "
            f"take about {duration(seconds)} on this machine."
            + ("" if named else " Set BASE to the public model that this one was tuned from."),
            (command := request.command(references=USUAL_REFERENCES, against=None))
            and (command if named else f'{command} --base "$BASE"'),
        )

    def steps(self) -> list[Step]:
        """While the audit is in doubt, nothing is advised that takes training."""
        report = self.found.report
        steps = [*self._serve_less()] if report["leak"] else []
        if report["doubts"]:
            return steps
        if report["leak"]:
            steps += [*self._stop_earlier(), *self._drop_rows(), *self._train_privately()]
        return [*steps, *self._attack_harder()]
