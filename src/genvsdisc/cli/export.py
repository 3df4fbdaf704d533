"""`genvsdisc export AUDIT_DIR DIR`."""

import json
from argparse import Namespace

from genvsdisc import config
from genvsdisc.audit.export import chosen, export
from genvsdisc.cli.context import layers_of, show
from genvsdisc.config.project import project_dir
from genvsdisc.errors import UserError
from genvsdisc.store.folders import Store


def run(args: Namespace) -> int:
    try:
        audit = json.loads((args.audit / "audit.json").read_bytes())
    except (OSError, ValueError):
        raise UserError(
            f"{args.audit} has no readable audit.json. Give the folder that `genvsdisc audit FILE` "
            "wrote, such as audit."
        ) from None
    if "stored" not in audit:
        raise UserError(
            f"The audit in {args.audit} names no stored models. If it was of a file, run it again: "
            "no stored model is trained twice."
        )
    # The audit's own configuration says where its store is, unless that has moved since.
    layers = [config.read_file(path) for path in args.audit.glob("workflow/config.yaml")]
    known: list[config.Layer] = [
        {key: x[key] for key in ("results", "private") if key in x} for x in layers
    ]
    settings = config.load(project_dir(), *known, *layers_of(args))
    if not settings.results.is_dir():
        settings = config.load(project_dir(), *layers_of(args))
    name = chosen(audit, args.paradigm)
    export(audit, name, Store(settings.results), args.folder, private=settings.private)
    line = f"Exported {name} to {args.folder}/. Its README.md states what it leaks."
    show(args, {"model": name, "folder": str(args.folder)}, [line])
    return 0
