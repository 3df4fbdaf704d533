"""`genvsdisc data FILE`: how a labelled file is read. It prints none of the texts."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from genvsdisc.cli.context import announce_reading, show
from genvsdisc.data.readers.labelled import Labelled, read_labelled
from genvsdisc.store.specs.execution import OwnDataset


def own_dataset(args: Namespace, path: Path, test: Path | None = None) -> OwnDataset:
    columns = {"text": args.text, "label": args.label, "groups": tuple(args.group)}
    return OwnDataset(path=path, test=test, encoding=args.encoding, **columns)


def described(read: Labelled) -> str:
    columns = ", ".join(f"the {role} in '{name}'" for role, name in read.columns.items())
    classes = len(read.labels.categories)
    test = f" The last {read.test_rows:,} are the test file's." if read.test_rows else ""
    return f"{len(read.texts):,} rows in {classes:,} classes, with {columns}.{test}"


def run(args: Namespace) -> int:
    announce_reading(args.file)
    read = read_labelled(own_dataset(args, args.file))
    labels, *groups = (v.value_counts().to_dict() for v in (read.labels, *read.groups.values()))
    report: dict[str, Any] = {
        "rows": len(read.texts),
        "labels": labels,
        "digest": read.digest,
        "columns": read.columns,
        "groups": dict(zip(read.groups, groups, strict=True)),
        "dropped": read.dropped,
        "repeats": read.repeats,
        "obstacle": read.obstacle(),
        "warnings": read.remarks,
    }
    lines = [described(read)]
    for name, counts in {"label": labels, **report["groups"]}.items():
        lines += [f"{name}:", *(f"  {count:>9,}  {value}" for value, count in counts.items())]
    lines.append(f"Digest of the texts and labels: {report['digest']}")
    if report["obstacle"]:
        lines.append(f"It cannot be audited. {report['obstacle']}")
    show(args, report, lines)
    return 0
