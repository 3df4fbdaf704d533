"""The limits on what one command may spend at an API, for one data set."""

import json
import threading
from pathlib import Path

from genvsdisc.data.rewriting.prompt import Ask, Reply, Request
from genvsdisc.errors import UserError
from genvsdisc.store.files import replacing
from genvsdisc.store.specs.execution import Access

CAUSES = {
    "requests": "Empty or cut-off replies are asked for twice",
    "tokens": "A reasoning model spends many on each sentence, so prefer one that does not reason",
}


def within_budget(ask: Ask, access: Access, ledger: Path) -> Ask:
    """The counts are kept in the file `ledger`, so that Snakemake's next attempt at the job goes
    on from them. Requests under way when the tokens run out may add their own."""
    limits = {"requests": access.max_requests, "tokens": access.max_tokens}
    spent = json.loads(ledger.read_bytes()) if ledger.exists() else dict.fromkeys(limits, 0)
    lock = threading.Lock()

    def add(what: str, count: int) -> None:
        spent[what] += count
        with replacing(ledger, durable=False) as path:
            path.write_text(json.dumps(spent))

    def counted(request: Request, limit: int) -> Reply:
        with lock:
            for what, most in limits.items():
                if spent[what] >= most:
                    raise UserError(
                        f"This run has used up rewriter.max_{what} ({most:,}). {CAUSES[what]}. "
                        "Every reply is cached: run the command again to allow as many more."
                    )
            add("requests", 1)
        reply = ask(request, limit)
        with lock:
            add("tokens", reply.tokens)
        return reply

    return counted
