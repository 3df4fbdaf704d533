"""`genvsdisc verify`: every stored byte against its manifest."""

from argparse import Namespace

from genvsdisc.cli.context import show, store_of
from genvsdisc.store.verify import find_damage, set_aside_damaged


def run(args: Namespace) -> int:
    store = store_of(args)
    folders = sorted(store.filled())
    damaged = find_damage(store, folders)
    lines = [f"{store.root / folder}: {problem}" for folder, problem in damaged.items()]
    lines.append(f"{len(folders):,} folders checked, {len(damaged):,} damaged.")
    if damaged and args.repair:
        set_aside_damaged(store, damaged)
        lines.append(f"Moved to {store.root / '.damaged'}. A run rebuilds those that it needs.")
    elif damaged:
        lines.append("Restore them from a copy, or add --repair to have them rebuilt when needed.")
    show(args, {"checked": len(folders), "damaged": damaged, "repaired": args.repair}, lines)
    return 1 if damaged and not args.repair else 0
