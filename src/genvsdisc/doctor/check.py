"""The outcome of one check."""

from dataclasses import dataclass

LOCK = "lock"  # a file that the doctor keeps locked while a probe runs


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool | None  # None if it could not be found out
    detail: str
    remedy: str = ""
