"""`genvsdisc drop FILE`: a training file without the rows that an audit lists."""

from argparse import Namespace

import numpy as np
import pandas as pd

from genvsdisc.cli.context import announce_reading, show
from genvsdisc.data.readers.formats import decoded, read_table
from genvsdisc.data.readers.labelled import labelled_of, table_of
from genvsdisc.data.readers.tables import ESCAPED
from genvsdisc.errors import UserError, listed
from genvsdisc.store.files import replacing
from genvsdisc.store.specs.execution import OwnDataset
from genvsdisc.trained.matching import whole_texts


def run(args: Namespace) -> int:
    suffixes = (".csv", ".tsv", ".jsonl") if args.file.suffix == ".jsonl" else (".csv", ".tsv")
    if args.out.suffix not in suffixes:
        raise UserError(f"Give --out a name that ends in {' or '.join(suffixes)}.")
    if args.out.exists():
        raise UserError(f"{args.out} is there already. Give --out another name.")
    announce_reading(args.file)
    own = OwnDataset(path=args.file, text=args.text, label=args.label, encoding=args.encoding)
    table, listing = table_of(own, args.pair), read_table(args.rows, ("id",))
    read = labelled_of(table, own, args.pair)
    ids = set(listing.strings("id").str.replace(ESCAPED, r"\1", regex=True))
    if unknown := sorted(ids - set(read.ids)):
        raise UserError(
            f"{args.file} has no row with the id {listed(unknown, 3)}. Give the file that was "
            "audited, with the same --text and --label."
        )
    texts = pd.Series(whole_texts(read))
    doomed = read.positions[texts.isin(texts[pd.Series(read.ids).isin(ids)])]  # with their copies
    kept = table.frame.iloc[np.setdiff1d(np.arange(len(table.frame)), doomed)]
    with replacing(args.out) as path:
        path.touch(args.file.stat().st_mode & 0o666)  # no more open than the file that it is from
        if args.out.suffix == ".jsonl":  # the table has flattened its records
            lines = decoded(args.file.read_bytes(), args.encoding).read().split("\n")
            path.write_text(
                "".join(f"{lines[n - 1]}\n" for n in kept.index), args.encoding or "utf-8"
            )
        else:
            separator = "," if args.out.suffix == ".csv" else "\t"
            kept.to_csv(path, sep=separator, index=False, encoding=args.encoding)
    report = {"dropped": len(doomed), "kept": len(kept)}
    show(args, report, [f"Dropped {len(doomed):,} rows. {args.out} has the other {len(kept):,}."])
    return 0
