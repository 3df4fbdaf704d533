"""The `rewrite` stage: every sentence of a data set in both styles."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import pandas as pd

from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.rewriting import apis, prompt, rules
from genvsdisc.data.rewriting.budget import within_budget
from genvsdisc.data.rewriting.cache import Cache
from genvsdisc.data.rewriting.prompt import Ask, Reply
from genvsdisc.data.roles import MIN_ROWS
from genvsdisc.errors import UserError
from genvsdisc.store import locks
from genvsdisc.store.files import sha256
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.data import API_BACKENDS, IDLE_ROLES, STYLES, RewriteSpec
from genvsdisc.system import deferred_signals

log = logging.getLogger(__name__)

Wanted = tuple[str, str]  # a sentence and a style
API_ROOM, LOCAL_ROOM = 1024, 32  # tokens for a reply, beyond the sentence's own length
TOLERATED_FAILURES, TOLERATED_SHARE = 20, 0.2
NEEDED_ROLES = {"train": "to train on", "validation": "to validate on", "nonmember": "to test on"}


def run(spec: RewriteSpec, task: Task) -> dict[str, Any]:
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    rows = rows[~rows["role"].isin(IDLE_ROLES)]
    wanted = [(text, style) for text in rows["text"] for style in STYLES]
    if spec.backend == "rules":
        replies = [Reply("done", rules.rewrite(*pair)) for pair in wanted]
    elif spec.backend == "file":
        replies = _from_file(spec, task, wanted)
    else:
        replies = _from_model(spec, task, wanted)
    for index, style in enumerate(STYLES):
        rows[style] = [reply.text or None for reply in replies[index :: len(STYLES)]]
    if spec.backend == "file":
        _require_enough(rows, task)
    rows.to_parquet(task.output / "rewrites.parquet", index=False)
    outcomes = Counter(reply.outcome for reply in replies)
    log.info("Outcomes: %s", dict(outcomes))
    return {"outcomes": outcomes}


def _too_many(failed: int, total: int) -> bool:
    return failed > max(TOLERATED_FAILURES, TOLERATED_SHARE * total)


def _plain(text: str) -> str:
    """An editor may respell accents and spaces, and the sentence is still the same."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _from_file(spec: RewriteSpec, task: Task, wanted: Sequence[Wanted]) -> list[Reply]:
    path = task.execution.rewriter.path
    if path is None:
        raise UserError("This needs the rewrites, and `sha256` only names them. Add rewriter.path.")
    if sha256(path) != spec.model:
        raise UserError(f"{path} changed after this run was planned. Run the command again.")
    table = read_table(path, ("text", *STYLES))
    originals = [_plain(text) for text in table.texts("text")]
    ready = {
        (text, style): rewritten.strip()
        for style in STYLES
        for text, rewritten in zip(originals, table.texts(style), strict=True)
    }
    found = [ready.get((_plain(text), style), "") for text, style in wanted]
    return [Reply("done" if text else "empty", text) for text in found]


def _require_enough(rows: pd.DataFrame, task: Task) -> None:
    """A file may cover only some of the sentences."""
    roles = rows.dropna(subset=list(STYLES))["role"]
    for role, purpose in NEEDED_ROLES.items():
        if (count := (roles == role).sum()) < MIN_ROWS:
            raise UserError(
                f"{task.execution.rewriter.path} has both rewrites of {len(roles):,} of the "
                f"{len(rows):,} sentences. That leaves {count} {purpose}, and {MIN_ROWS} are "
                "needed. Its column `text` must hold sentences of each split of "
                f"{task.upstream['data']}/rows.parquet, as they are written there."
            )


def _backend(spec: RewriteSpec, task: Task) -> Ask:
    assert spec.model is not None
    if spec.backend == "transformers":
        from genvsdisc.data.rewriting.local import chat_model

        return chat_model(spec.model, task.execution.device)
    connect = apis.anthropic if spec.backend == "anthropic" else apis.openai
    return connect(spec.model, task.execution.rewriter)


def _from_model(spec: RewriteSpec, task: Task, wanted: Sequence[Wanted]) -> list[Reply]:
    assert spec.model is not None
    cache = Cache(task.execution.results, spec.backend, spec.model)
    keys = [cache.key(s, prompt.request(text, getattr(spec.prompts, s))) for text, s in wanted]
    with locks.holding(str(cache.folder / ".lock")):  # data sets may share sentences
        cache.load()
        missing = {k: pair for k, pair in zip(keys, wanted, strict=True) if k not in cache.replies}
        log.info(
            "%d requests to %s (%s); %d replies are cached",
            len(missing),
            spec.model,
            spec.backend,
            len(keys) - len(missing),
        )
        most = task.execution.rewriter.max_requests
        if spec.backend in API_BACKENDS and len(missing) > most:
            raise UserError(
                f"Rewriting takes {len(missing):,} requests to {spec.model}, and "
                f"rewriter.max_requests is {most:,}. None was sent. Raise it to go on."
            )
        _ask_all(spec, task, cache, keys, missing)
    return [cache.replies[key] for key in keys]


def _ask_all(
    spec: RewriteSpec, task: Task, cache: Cache, keys: Sequence[str], missing: dict[str, Wanted]
) -> None:
    """Sends the missing requests a few at a time, so that an error stops the spending promptly."""
    outcomes = Counter(cache.replies[key].outcome for key in keys if key in cache.replies)

    def tally(finished: set[Future[Reply]]) -> None:
        outcomes.update(future.result().outcome for future in finished)
        task.report(outcomes.total() / len(keys))
        if _too_many(outcomes.total() - outcomes["done"], outcomes.total()):
            raise UserError(
                f"Too many replies of {spec.model} were refused, empty or cut off: "
                f"{dict(outcomes)}. Use another model or prompt, or delete "
                f"{cache.folder}/failures-* to ask for those again."
            )

    tally(set())
    if not missing:
        return
    ask = _backend(spec, task)
    api = spec.backend in API_BACKENDS
    concurrency = task.execution.rewriter.concurrency if api else 1
    room = API_ROOM if api else LOCAL_ROOM
    if api:
        ask = within_budget(
            ask, task.execution.rewriter, task.scratch / f"spent-{task.execution.run}"
        )

    def work(key: str, text: str, style: str) -> Reply:
        reply = prompt.answer(ask, text, getattr(spec.prompts, style), room)
        cache.add(key, reply)
        return reply

    running: set[Future[Reply]] = set()
    with deferred_signals() as stop, ThreadPoolExecutor(concurrency) as pool:
        for key, pair in missing.items():
            if stop:  # the pool first waits for the replies that are already paid for
                raise SystemExit(128 + stop[0])
            if len(running) == concurrency:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                tally(finished)
            running.add(pool.submit(work, key, *pair))
    tally(running)
