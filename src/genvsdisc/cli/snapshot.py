"""`genvsdisc snapshot`."""

from argparse import Namespace

from genvsdisc.cli.context import show
from genvsdisc.errors import UserError
from genvsdisc.pipeline.running.console import say
from genvsdisc.snapshot.rebuild import Snapshot, keep, rebuilt
from genvsdisc.store.files import replacing
from genvsdisc.store.folders import Store
from genvsdisc.system import as_typed


def run(args: Namespace) -> int:
    snapshot = Snapshot(args.folder)
    if args.unpack:
        if args.unpack.is_file():
            raise UserError(f"{args.unpack} is a file. Name a folder for the store.")
        count = sum(map(len, snapshot.unpack(Store(args.unpack)).values()))
        show(args, {"folders": count}, [f"{args.unpack} now has all {count:,} folders."])
        return 0
    if args.keep:
        if not args.keep.is_dir():
            raise UserError(f"There is no store in {args.keep}. Name the folder of `results`.")
        count = keep(snapshot, Store(args.keep))
        kept = f"Kept {count:,} new folders. Now run: make snapshot"
        none = f"{args.keep} has no new scores that the snapshot's config.yaml calls for."
        show(args, {"folders": count}, [kept if count else none])
        return 0
    files = dict(rebuilt(snapshot, say, frozen=args.check))
    differ = [path for path, new in files.items() if not path.exists() or path.read_bytes() != new]
    if args.check:  # a picture's bytes depend on the machine's fonts
        differ = [path for path in differ if path.suffix != ".png"]
    for path in () if args.check else differ:
        with replacing(path) as new:
            new.write_bytes(files[path])
    names = sorted(map(as_typed, differ))
    lead = "Out of date, so run make snapshot" if args.check else "Written"
    said = f"{lead}: {', '.join(names)}" if names else "Every file and page is up to date."
    show(args, {"changed": names}, [said])
    return int(args.check and bool(names))
