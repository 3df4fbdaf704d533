"""Limits on what a model leaks and on its worst group, for a build to pass or fail by."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from genvsdisc.errors import UserError

Check = dict[str, Any]  # docs/trained.md has its fields
WIDEST = 0.15  # an AUROC whose interval is wider passes only if all of that is within the limit


def _check(limit: str, bound: float, value: float | None, what: str, doubt: str) -> Check:
    """A doubt can hide a leak, so it stops a pass and not a failure."""
    is_least = limit.startswith("min")
    if value is not None and (value < bound if is_least else value > bound):
        side = "below" if is_least else "above"
        passed, text = False, f"Failed: {what} is {value:.3f}, {side} the limit of {bound:g}."
    elif value is None or doubt:
        passed, text = None, f"Failed: {what} cannot be judged. {doubt}"
    else:
        passed, text = True, f"Passed: {what} is {value:.3f}, within the limit of {bound:g}."
    return {"limit": limit, "bound": bound, "value": value, "passed": passed, "text": text}


@dataclass(frozen=True)
class Limits:
    max_auroc: float | None = None
    max_tpr: float | None = None  # at 1% false positives
    min_worst_group: float | None = None

    def __post_init__(self) -> None:
        for name, bound in vars(self).items():
            if bound is not None and not (isinstance(bound, Real) and 0 <= float(bound) <= 1):
                flag = name.replace("_", "-")
                raise UserError(f"--{flag} is a share from 0 to 1, such as 0.6, not {bound!r}.")

    def on_leakage(self, finding: Mapping[str, Any] | None, doubt: str = "") -> list[Check]:
        """No attack may break a limit. With no finding, the `doubt` says why there is none."""
        auroc = tpr = None
        auroc_doubt = tpr_doubt = doubt
        if finding:
            auroc, tpr = finding["highest_auroc"], finding["highest_tpr"]
        if finding and not doubt:
            low, high = finding["auroc_ci"]
            if tpr is None:
                tpr_doubt = "It needs 100 non-members. Give more."
            if self.max_auroc is not None and high > self.max_auroc and high - low > WIDEST:
                auroc_doubt = f"With so few rows, it may be up to {high:.2f}. Give more."
        checks = []
        if self.max_auroc is not None:
            what = "the highest AUROC of any attack"
            checks.append(_check("max_auroc", self.max_auroc, auroc, what, auroc_doubt))
        if self.max_tpr is not None:
            what = "the highest share that any attack finds at 1% false positives"
            checks.append(_check("max_tpr", self.max_tpr, tpr, what, tpr_doubt))
        return checks

    def on_worst_group(self, accuracy: float | None, doubt: str = "") -> list[Check]:
        if self.min_worst_group is None:
            return []
        if accuracy is None:
            doubt = doubt or "No group is large enough. Give more rows, or merge values."
        what = "the worst group's accuracy"
        return [_check("min_worst_group", self.min_worst_group, accuracy, what, doubt)]


def exit_status(checks: list[Check]) -> int:
    return int(not all(check["passed"] for check in checks))
