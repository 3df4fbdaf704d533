"""Size limits on users' files. A larger file is refused before it can exhaust the machine."""

from genvsdisc.errors import UserError

MAX_BYTES = 2 * 1024**3  # of a file, unpacked
MAX_ROWS = 10_000_000
MAX_CLASSES = 1000
MAX_CHARACTERS = 1_000_000  # in one text


def require_bytes(origin: object, count: int) -> None:
    if count > MAX_BYTES:
        raise UserError(
            f"{origin} is over the limit of {MAX_BYTES / 1024**3:g} GiB, unpacked. "
            "Give a random sample of its rows, or fewer columns."
        )


def require_rows(origin: object, count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"{origin} is over the limit of {MAX_ROWS:,} rows. Give a random sample.")


def require_classes(origin: object, count: int) -> None:
    if count > MAX_CLASSES:
        raise UserError(
            f"{origin} has {count:,} classes, over the limit of {MAX_CLASSES:,}. Check that the "
            "label's column is the right one, or merge rare classes."
        )
