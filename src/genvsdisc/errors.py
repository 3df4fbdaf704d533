"""Errors that are the user's to fix, shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Its message names the cause and the remedy."""


class Unavailable(UserError):
    """An artefact that these settings cannot give. A group of targets leaves it out."""


def suggest(word: object, valid: Iterable[object]) -> str:
    """The nearest valid word, if any is near, and then all of them."""
    choices = {str(choice).lower(): str(choice) for choice in valid}
    nearest = get_close_matches(str(word).lower(), choices, n=1, cutoff=0.4)
    guess = f"Did you mean '{choices[nearest[0]]}'? " if nearest else ""
    return f"{guess}Valid: {', '.join(choices.values())}."
