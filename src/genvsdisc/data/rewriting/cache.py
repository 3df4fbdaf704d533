"""A cache of a language model's replies, each saved as soon as it arrives.

    <store>/sentences/<backend>-<model>/rewrites-*.jsonl   {"format", "key", "outcome", "text"}
                                        failures-*.jsonl   the same, with no text

Each process appends to its own files, so stores can be merged by copying, and a killed process can
damage only its last line. Failures are recorded too, so that they are not paid for twice.
"""

import hashlib
import json
import os
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from genvsdisc.data.rewriting.prompt import Reply, Request
from genvsdisc.errors import UserError
from genvsdisc.store.files import slug

FORMAT = 1


class Cache:
    def __init__(self, store: Path, backend: str, model: str) -> None:
        self.folder = store / "sentences" / f"{backend}-{slug(model)}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.replies: dict[str, Reply] = {}
        self._source = (backend, model)
        self._suffix = f"{uuid.uuid4().hex[:8]}.jsonl"
        self._writing = threading.Lock()

    def load(self) -> None:
        for path in sorted(self.folder.glob("*.jsonl")):  # failures first, so that rewrites win
            for line in path.read_bytes().splitlines():
                with suppress(json.JSONDecodeError, UnicodeError, KeyError, TypeError):
                    entry = json.loads(line)
                    if entry["format"] != FORMAT:
                        raise UserError(f"{path} has a newer cache format. Update genvsdisc.")
                    self.replies[entry["key"]] = Reply(entry["outcome"], entry["text"])

    def key(self, style: str, request: Request) -> str:
        """The key covers the request, so it changes with either the prompt or the sentence."""
        parts = [*self._source, style, request.system, request.user]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def add(self, key: str, reply: Reply) -> None:
        kind = "rewrites" if reply.outcome == "done" else "failures"
        line = json.dumps(
            {"format": FORMAT, "key": key, "outcome": reply.outcome, "text": reply.text}
        )
        with self._writing, (self.folder / f"{kind}-{self._suffix}").open("a") as file:
            file.write(line + "\n")
            file.flush()
            os.fsync(file.fileno())
            self.replies[key] = reply
