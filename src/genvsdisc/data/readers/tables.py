"""A user's table, and its columns as text, numbers or categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.errors import UserError, listed

TEXT = (
    *("text", "sentence", "review", "comment", "comment_text", "tweet", "message", "content"),
    *("body", "document", "review_text"),
)
TRUTH = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
MEMBERSHIP = {"member": 1, "nonmember": 0, "non-member": 0, "train": 1, "test": 0}
NOT_A_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none")
ESCAPED = r"^'([=+@-])"  # as our own CSV files keep a spreadsheet from running a formula
NESTED = (list, tuple, set, dict, np.ndarray)


def column_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def _plain(cell: object) -> object:
    """A list of one value, or of equal ones, stands for that value. What is not valid Unicode is
    replaced: JSON can hold half an emoji, and Parquet any bytes."""
    if isinstance(cell, list | np.ndarray) and all(np.array_equal(x, cell[0]) for x in cell[1:]):
        cell = cell[0] if len(cell) else None
    if isinstance(cell, str) and not cell.isascii():
        cell = cell.encode(errors="surrogatepass")
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell


@dataclass(frozen=True)
class Table:
    """A table's cells as they were saved. An accessor that cannot read a cell names its row."""

    origin: str
    frame: pd.DataFrame  # its index is the line or row number that the user would look for
    unit: str = "row"
    decimal_comma: bool = False
    remarks: tuple[str, ...] = ()  # warnings for the user, on how the file was read

    def remark(self, *sentences: str) -> "Table":
        return replace(self, remarks=(*self.remarks, *sentences))

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def named(self, given: str) -> str:
        """The column that a user means: by its name, by its key in a nested record, or failing
        those by its position, from 1."""
        name = column_name(given)
        nested = [column for column in self.columns if column.endswith(f".{name}")]
        if name in self.frame:
            return name
        if len(nested) == 1:
            return nested[0]
        if name.isdecimal() and 0 < int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        return name

    def column(self, name: str) -> pd.Series:
        if name not in self.frame:
            raise UserError(
                f"{self.origin} has no column '{name}'. Add it, or rename one of its columns: "
                f"{listed((column[:40] for column in self.columns), 30)}."
            )
        if self.columns.count(name) > 1:
            raise UserError(f"{self.origin} has two columns named '{name}'. Keep one.")
        return self.frame[name]

    def find(self, names: Sequence[str], remedy: str = "Rename all but one") -> str:
        """Picks the column called `names[0]`, or else the only column with another of `names`, or
        else the only one that is nested under such a key."""
        found = [name for name in names if name in self.frame]
        found = found or [name for name in self.columns if name.rpartition(".")[2] in names]
        if len(found) > 1 and found[0] != names[0]:
            raise UserError(
                f"{self.origin}: the {names[0]} could be in {' or '.join(found)}. {remedy}."
            )
        return found[0] if found else names[0]

    def require(self, name: str, good: NDArray[np.bool_], need: str) -> None:
        if not good.all():
            column = self.column(name)[~good]
            value = column.iloc[:1].astype(object).fillna("").iloc[0]
            shown = f"'{str(value)[:40]}'" if str(value).strip() else "empty"
            more = f", like {len(column) - 1:,} more" if len(column) > 1 else ""
            raise UserError(
                f"{self.origin}, {self.unit} {column.index[0]}: {name} is {shown}{more}. "
                f"It must be {need}. Correct such rows."
            )

    def is_single(self, name: str) -> NDArray[np.bool_]:
        """False for each cell that holds several values."""
        column = self.column(name)
        if column.dtype != object:
            return np.ones(len(column), dtype=bool)
        return np.array([not isinstance(_plain(cell), NESTED) for cell in column])

    def strings(self, name: str) -> pd.Series:
        column = self.column(name)
        if column.dtype == object:
            self.require(name, self.is_single(name), "one value, not a list or an object")
            column = pd.Series(list(map(_plain, column)), column.index, dtype=object)
        return column.astype(str).fillna("")

    def texts(self, name: str) -> list[str]:
        return list(self.strings(name))

    def ids(self, *, own: bool = True) -> list[str]:
        """Those of the column `id`, if `own` and there is one, or else the rows' numbers."""
        if own and "id" in self.frame:
            return [re.sub(r"^(\d+)[.,]0$", r"\1", cell.strip()) for cell in self.texts("id")]
        return [str(number) for number in range(1, len(self.frame) + 1)]

    def _number_like(self, text: pd.Series) -> pd.Series:
        text = text.str.strip().str.lower().str.replace("\u2212", "-")
        return text.str.replace(",", ".") if self.decimal_comma else text

    def _parse(self, name: str, words: dict[str, int]) -> NDArray[np.float64]:
        column = self.column(name)
        if not pd.api.types.is_numeric_dtype(column):
            column = self._number_like(self.strings(name))
            column = column.replace({word: str(value) for word, value in words.items()})
            with suppress(ValueError):  # Arrow's conversion is quick, but all or nothing
                return np.array(column.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan))
            # Python's own conversion, since pandas' is off in the last digit.
            column = column.where(pd.to_numeric(column, errors="coerce").notna(), "nan")
        return np.asarray(column.to_numpy(dtype=object, na_value=np.nan), dtype=np.float64)

    def numbers(self, name: str, *, logarithms: bool = False) -> NDArray[np.float64]:
        """Among `logarithms`, minus infinity is that of 0."""
        values = self._parse(name, {})
        good = np.isfinite(values) | (logarithms & np.isneginf(values))
        self.require(name, good, "a finite number")
        return values

    def integers(self, name: str, low: int, high: int, remedy: str = "") -> NDArray[np.int64]:
        values = self._parse(name, {})
        good = (values >= low) & (values <= high) & (values == np.round(values))
        self.require(name, good, f"a whole number from {low} to {high}{remedy}")
        return values.astype(np.int64)

    def booleans(self, name: str) -> NDArray[np.bool_]:
        values = self._parse(name, TRUTH | MEMBERSHIP)
        self.require(name, np.isin(values, (0, 1)), "1 or 0, true or false, or yes or no")
        return values.astype(bool)

    def shares(self, name: str, *, complete: bool = False) -> NDArray[np.float64]:
        """Reads numbers from 0 to 1. An empty cell gives NaN, or an error if `complete`."""
        values = self._parse(name, TRUTH)
        good = (values >= 0) & (values <= 1)
        if not (complete or good.all()):
            good |= self._number_like(self.strings(name)).isin(NOT_A_NUMBER).to_numpy()
        self.require(name, good, "a number from 0 to 1, true or false, or yes or no")
        return values

    def categories(self, *names: str) -> list[pd.Categorical]:
        """Reads the columns as categoricals that share one sorted set of values.

        An empty cell has no value, nor has NA among numbers. 1.0 is the same as 1, and words that
        differ only in case take their commonest spelling.
        """
        columns = [
            self.strings(name).str.strip().str.replace(ESCAPED, r"\1", regex=True) for name in names
        ]
        counts = Counter(pd.concat(columns).value_counts().to_dict())
        written = pd.Series(sorted(counts, key=lambda word: (-counts[word], word)), dtype=str)
        plain = self._number_like(written)
        if plain.isin(["0", "1"]).any():
            plain = plain.replace({"true": "1", "false": "0"})
        numbers = pd.to_numeric(plain, errors="coerce")
        spelling: dict[str, str] = {}
        codes = plain.str.fullmatch(r"0\d+|\d{16,}|\d+\.\d*[1-9]0+")  # 01 is not 1, nor 1.10 1.1
        if (np.isfinite(numbers) | plain.isin(NOT_A_NUMBER)).all() and not codes.any():
            pairs = sorted(zip(numbers.dropna(), written[numbers.notna()], strict=True))
            meaning = {word: np.format_float_positional(n + 0.0, trim="-") for n, word in pairs}
        else:
            meaning = {w: spelling.setdefault(_folded(w), w) for w in written if w}
            meaning = dict(sorted(meaning.items(), key=lambda pair: pair[0].casefold()))
        values = list(dict.fromkeys(meaning.values()))
        return [pd.Categorical(column.map(meaning), values) for column in columns]


def from_frame(origin: str, frame: pd.DataFrame) -> Table:
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Table(origin, frame.rename(columns=column_name))
