"""Size limits on users' files. A larger file is refused before it can exhaust the machine."""

from collections.abc import Iterable

import numpy as np

from genvsdisc.errors import UserError

MAX_BYTES = 2 * 1024**3  # of a file, unpacked
MAX_ROWS = 10_000_000
MAX_CLASSES = 1000
MAX_CHARACTERS = 1_000_000  # in one text
MAX_LINE_BYTES = 64 * 1024**2  # of a line, or of a string in JSON
BLOCK_BYTES = 2 * 1024**2
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"\n,[]{}'))


def require_bytes(origin: object, count: int) -> None:
    if count > MAX_BYTES:
        raise UserError(
            f"{origin} is over the limit of {MAX_BYTES / 1024**3:g} GiB, unpacked. "
            "Give a random sample of its rows, or fewer columns."
        )


def require_rows(origin: object, count: float) -> None:
    if count > MAX_ROWS:
        raise UserError(f"{origin} is over the limit of {MAX_ROWS:,} rows. Give a random sample.")


def require_classes(origin: object, count: int) -> None:
    if count > MAX_CLASSES:
        raise UserError(
            f"{origin} has {count:,} classes, over the limit of {MAX_CLASSES:,}. Check that the "
            "label's column is the right one, or merge rare classes."
        )


def scan(origin: object, blocks: Iterable[bytes], *, is_json: bool) -> None:
    """Checks a text file against the limits, and holds only one block of it at a time.

    Rows are counted from the punctuation outside quotes: the line ends, or in JSON the mean
    number of items in the lists and objects at each depth.
    """
    size = unbroken = lines = depth = 0
    is_tsv, quoted, commas, opened = False, False, np.zeros(4), np.zeros(4)
    for block in blocks:
        require_bytes(origin, size := size + len(block))
        if is_json and b"\\" in block:
            block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
        has_break = b"\n" in block or b"\r" in block or (is_json and b'"' in block)
        unbroken = 0 if has_break else unbroken + len(block)
        if unbroken > MAX_LINE_BYTES:
            raise UserError(
                f"{origin} has a line over the limit of {MAX_LINE_BYTES // 1024**2} MiB. Put each "
                f"row on a line of its own, with a text of at most {MAX_CHARACTERS:,} characters."
            )
        if not is_json:  # a stray quote must not hide the rest: most TSV has no quoting at all
            is_tsv |= size == len(block) and b"\t" in block.partition(b"\n")[0]
            block = block.replace(b'"', b"") if is_tsv else block
            quoted = quoted and (b'"' in block or len(block) < BLOCK_BYTES)
        marks = np.frombuffer(block.translate(None, NOT_STRUCTURE) + b" ", np.uint8)
        inside = np.logical_xor.accumulate(marks == ord('"')) ^ quoted
        marks, quoted = marks.compress(~inside & (marks != ord('"'))), inside[-1]
        ends = marks == ord("\n")
        if is_json:
            opens = (marks == ord("[")) | (marks == ord("{"))
            closes = (marks == ord("]")) | (marks == ord("}"))
            depths = depth + np.cumsum(opens.view(np.int8) - closes.view(np.int8))
            depth += opens.sum() - closes.sum()
            commas += np.bincount(depths.compress(marks == ord(",")).clip(0, 4), minlength=5)[:4]
            opened += np.bincount(depths.compress(opens).clip(0, 4), minlength=5)[:4]
            require_rows(origin, (commas / opened.clip(1)).max())
            ends &= depths == 0
        require_rows(origin, (lines := lines + ends.sum()) - 1)  # less the header
