"""Errors that are the user's to fix, shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """An error whose message names the cause and the remedy."""


class Unavailable(UserError):
    """These settings cannot give a figure or table. A target such as `all` then leaves it out."""


def suggest(word: object, valid: Iterable[object]) -> str:
    """A hint for a misspelt word: the nearest valid one, if any is near, and then all of them."""
    choices = {str(choice).lower(): str(choice) for choice in valid}
    nearest = get_close_matches(str(word).lower(), choices, n=1, cutoff=0.4)
    guess = f"Did you mean '{choices[nearest[0]]}'? " if nearest else ""
    return f"{guess}Valid: {', '.join(choices.values())}."


def listed(names: Iterable[str], most: int = 12) -> str:
    """The first few, and how many more there are."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def cause_of(error: Exception) -> str:
    """The first line of a library's message, to be quoted in one of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".: ") or type(error).__name__


def known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise UserError(f"unknown encoding '{name}'. Give one such as utf-8 or cp1252.") from None
    return name
