"""The base class of every spec, and the validated types of their fields."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from genvsdisc.errors import suggest


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed, not true or false")
    return value


def _listed(value: Any) -> list[Any]:
    """One value, a comma list or a YAML list."""
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("give at least one value.")
    return values


Listed = BeforeValidator(_listed)
Number = BeforeValidator(_not_boolean)
Count = Annotated[int, Number, Field(ge=0)]
Positive = Annotated[int, Number, Field(ge=1)]
Real = Annotated[float, Number, Field(ge=0)]
PositiveReal = Annotated[float, Number, Field(gt=0)]
Share = Annotated[float, Number, Field(ge=0, lt=1)]
Seed = Annotated[int, Number, Field(ge=0, lt=2**32)]


def word_or_count(word: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if value == word:
            return value
        if str(value).isdecimal() and int(value) > 0:
            return int(value)
        raise ValueError(f"'{value}' must be a whole number above 0, or '{word}'.")

    return BeforeValidator(check)


TrainingSize = Annotated[int | Literal["full"], word_or_count("full")]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # For error messages: valid keys that are no fields, and fields that a user cannot set.
    other_keys: ClassVar[tuple[str, ...]] = ()
    hidden_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        known = cls.model_fields
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                valid = [k for k in (*cls.other_keys, *known) if k not in cls.hidden_keys]
                raise ValueError(f"unknown key '{key}'. {suggest(key, valid)}")
        return values


class Spec(Frozen):
    """The settings of one stored folder."""

    stage: ClassVar[str]
    version: ClassVar[int]  # raise it when the stage's code gives other results
    runner: ClassVar[str]  # module:function that fills the folder
    is_urgent: ClassVar[bool] = False  # it is quick, and a user waits for it, so it goes first

    def rough_seconds(self) -> float:
        """A guess at its running time, for scheduling. `planning.cost` estimates text models."""
        return {"draw": 2.0, "simulate": 10.0}.get(self.stage, 0.5)
