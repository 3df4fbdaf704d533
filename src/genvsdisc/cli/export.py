"""`genvsdisc export AUDIT_DIR DIR`."""

import json
from argparse import Namespace
from pathlib import Path

from genvsdisc import config
from genvsdisc.audit.export import chosen, export
from genvsdisc.cli.context import layers_of, show
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import RESOLVED
from genvsdisc.errors import UserError
from genvsdisc.pipeline.running.audit_folder import WORKFLOW
from genvsdisc.store.folders import Store


def run(args: Namespace) -> int:
    try:
        audit = json.loads((args.audit / "audit.json").read_bytes())
    except (OSError, ValueError):
        raise UserError(
            f"{args.audit} has no readable audit.json. Give the folder that `genvsdisc audit` "
            "wrote, such as audit."
        ) from None
    if not (isinstance(audit, dict) and "stored" in audit):
        raise UserError(
            f"The audit in {args.audit} is of a model that you trained, so it has none to export. "
            "Give `genvsdisc audit` a file of labelled texts."
        )
    if "epsilon" not in audit:
        raise UserError(
            f"The audit in {args.audit} is by an earlier genvsdisc, whose models may hold rare "
            "words of your rows, and are not calibrated. Run the same `genvsdisc audit` again "
            "first."
        )
    # The audit's own settings say where its store is, unless that has moved since.
    known = {}
    for path in (args.audit / WORKFLOW).glob(RESOLVED):
        used = json.loads(path.read_bytes())
        known = {"private": used["private"]}
        known |= {"results": used["results"]} if Path(used["results"]).is_dir() else {}
    settings = config.load(project_dir(), known, *layers_of(args))
    name = chosen(audit, args.paradigm)
    export(audit, name, Store(settings.results), args.folder, private=settings.private)
    states = "its promise of privacy" if audit["epsilon"] else "what it leaks"
    line = f"Exported {name} to {args.folder}/. Its README.md states {states}."
    show(args, {"model": name, "folder": str(args.folder)}, [line])
    return 0
