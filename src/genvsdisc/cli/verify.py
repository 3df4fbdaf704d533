"""`genvsdisc verify`: every stored byte against its manifest."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from genvsdisc.cli.context import show, store_of


def run(args: Namespace) -> int:
    store = store_of(args)
    folders = sorted(store.filled())
    with ThreadPoolExecutor(4) as pool:  # hashing releases the interpreter lock
        problems = zip(folders, pool.map(store.damage, folders), strict=True)
    damaged = {folder: problem for folder, problem in problems if problem}
    lines = [f"{store.root / folder}: {problem}" for folder, problem in damaged.items()]
    lines.append(f"{len(folders):,} folders checked, {len(damaged):,} damaged.")
    if damaged and args.repair:
        for folder in damaged:
            with store.lock(folder):
                if store.damage(folder):  # a worker may have rebuilt it meanwhile
                    store.set_aside(folder)
        lines.append(f"Moved to {store.root / '.damaged'}. A run rebuilds those that it needs.")
    elif damaged:
        lines.append("Restore them from a copy, or add --repair to have them rebuilt when needed.")
    show(args, {"checked": len(folders), "damaged": damaged, "repaired": args.repair}, lines)
    return 1 if damaged and not args.repair else 0
