"""Both API back ends, through their SDKs, against a server on loopback."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from helpers import build, settings, wait_for

from genvsdisc.data.generated import generate
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.estimate import estimate
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule

KEY = "sk-test-not-a-real-key-123"
TEXTS = list(generate("sst2", 2, 64)["text"])
ENDS = {
    "anthropic": {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"},
    "openai": {"done": "stop", "cut": "length", "refused": "content_filter"},
}


class Handler(BaseHTTPRequestHandler):
    """`server.script` maps a sentence to the responses that its Gen-Z requests get, in turn."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        system = body.get("system") or body["messages"][0]["content"]
        if server.no_system_role and body["messages"][0]["role"] == "system":
            return self.answer(400, {"error": {"message": "System role not supported"}})
        sentence = json.loads(body["messages"][-1]["content"].rpartition("\n")[2])["sentence"]
        style = "genz" if "Gen Z" in system else "shakespearean"
        if len(server.seen) == server.hold_at:
            server.holding.set()
            server.release.wait(60)
            return
        server.seen.append((sentence, style, body, str(self.headers)))
        turns = server.script.get(sentence, []) if style == "genz" else []
        turn = turns.pop(0) if turns else server.usual
        if isinstance(turn, int):
            error = {"type": "some_error", "message": f"Trouble with the key {KEY}"}
            if turn == 400:
                error = {"code": "content_filter", "message": "Blocked by content filtering policy"}
            return self.answer(turn, {"type": "error", "error": error})
        end, text = turn if isinstance(turn, tuple) else (turn, f"{style} {sentence}")
        end = ENDS[server.api][end]
        if self.path.endswith("/messages"):
            content = [{"type": "text", "text": text}] if text else []
            return self.answer(200, {"type": "message", "content": content, "stop_reason": end})
        message = {"role": "assistant", "content": text or None}
        self.answer(200, {"choices": [{"index": 0, "message": message, "finish_reason": end}]})

    def answer(self, status, value):
        content = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.send_header("retry-after-ms", "5")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(params=list(ENDS))
def server(request, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.api, server.seen, server.script, server.usual = request.param, [], {}, "done"
    server.no_system_role = False
    server.hold_at, server.holding, server.release = None, threading.Event(), threading.Event()
    monkeypatch.setenv(f"{server.api.upper()}_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url = f"http://127.0.0.1:{server.server_port}"
    if server.api == "openai":
        url += "/v1"

    def plan(rows=64, **changes):
        rewriter = {"backend": server.api, "model": "m", "base_url": url, "retries": 2} | changes
        chosen = settings(results=tmp_path / "results", generated_rows=rows, rewriter=rewriter)
        return Graph(chosen).rewrites("sst2"), chosen

    server.plan = plan
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.release.set()
    server.shutdown()
    server.server_close()


def rewritten(server, **changes):
    return pd.read_parquet(build(*server.plan(**changes)) / "rewrites.parquet").set_index("text")


def asked(server):
    return Counter((sentence, style) for sentence, style, _, _ in server.seen)


def files(tmp_path):
    return b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.slow
def test_an_own_server_gets_max_tokens_and_needs_no_system_role(server):
    server.no_system_role = True
    assert list(rewritten(server)["genz"]) == [f"genz {text}" for text in TEXTS]
    assert all(body["max_tokens"] > 0 for _, _, body, _ in server.seen)


def test_a_missing_client_names_the_extra(server, monkeypatch):
    monkeypatch.setitem(sys.modules, server.api, None)
    with pytest.raises(UserError, match=r"genvsdisc\[apis\]"):
        rewritten(server)


def test_trouble_is_retried_or_counted_and_never_kept_as_a_rewrite(server, tmp_path):
    scripts = [
        [429, 429],
        [529 if server.api == "anthropic" else 503, 500],
        [("cut", "HALF")],
        [("done", "")],
        [("refused", "NO")],
        [("done", "I'm sorry, but I can't help with that. NO")],
        [("cut", "HALF"), ("cut", "HALF")],
        [("done", " "), ("done", "")],
        [400],
    ]
    server.script = dict(zip(TEXTS, scripts, strict=False))
    rows = rewritten(server)
    assert list(rows["genz"][:4]) == [f"genz {text}" for text in TEXTS[:4]]
    assert list(rows["genz"].isna()) == [4 <= index < 9 for index in range(64)]
    assert list(rows["shakespearean"]) == [f"shakespearean {text}" for text in TEXTS]
    assert [asked(server)[text, "genz"] for text in TEXTS[:9]] == [3, 3, 2, 2, 1, 1, 2, 2, 1]

    def bodies(text):
        return [body for *who, body, _ in server.seen if who == [text, "genz"]]

    first, second = (b.get("max_tokens") or b["max_completion_tokens"] for b in bodies(TEXTS[2]))
    assert second > first
    assert bodies(TEXTS[3])[0] != bodies(TEXTS[3])[1]
    assert KEY in server.seen[0][3]
    cached = files(tmp_path / "results/sentences")
    assert not any(word in cached for word in (b"HALF", b"NO"))
    assert KEY.encode() not in files(tmp_path)

    # Another split is another folder, with the same sentences. Not even a refusal is asked again.
    count, (_, chosen) = len(server.seen), server.plan()
    other = chosen.model_copy(update={"roles": chosen.roles.model_copy(update={"seed": 9})})
    build(Graph(other).rewrites("sst2"), other)
    assert len(server.seen) == count
    rewritten(server, prompts={"genz": "Gen Z, but louder"})
    assert {style for _, style, _, _ in server.seen[count:]} == {"genz"}


@pytest.mark.slow
@pytest.mark.parametrize(("turns", "expected"), [([401], "refused the key"), ([429] * 3, "429")])
def test_an_error_stops_the_spending_hides_the_key_and_loses_nothing(server, turns, expected):
    server.script = {TEXTS[5]: list(turns)}
    with pytest.raises(UserError, match=expected) as error:
        rewritten(server, concurrency=1)
    assert KEY not in str(error.value)
    assert len(server.seen) == 11 + len(turns)
    assert rewritten(server)["genz"].notna().all()
    assert len(server.seen) == 128 + len(turns)


@pytest.mark.slow
def test_after_a_kill_no_answered_sentence_is_asked_again(server, tmp_path):
    node, chosen = server.plan(concurrency=1)
    build(node.upstream["data"], chosen)
    job = tmp_path / "job.json"
    job.write_text(JobFile(orders=(Order.of(node),), execution=chosen.execution).model_dump_json())
    server.hold_at = 30
    command = [sys.executable, "-m", "genvsdisc", "work", "--log", job.with_suffix(".log"), "done"]
    process = subprocess.Popen(command, env=os.environ)
    try:
        wait_for(server.holding.is_set)
    finally:
        process.kill()
        process.wait()
    assert b"128 requests to m" in files(tmp_path)
    assert KEY.encode() not in files(tmp_path)
    with next(tmp_path.glob("results/sentences/*/rewrites-*")).open("a") as torn:
        torn.write('{"format": 1, "key": "ab')
    server.hold_at = None
    assert rewritten(server)["genz"].notna().all()
    assert (len(asked(server)), set(asked(server).values())) == (128, {1})


def test_the_cost_is_stated_and_bounded_before_any_request(server, monkeypatch):
    node, chosen = server.plan()
    schedule = Schedule(chosen, Machine())
    schedule.add([node])
    assert estimate(schedule).requests == 128
    with pytest.raises(UserError, match=r"128 requests.*None was sent"):
        rewritten(server, max_requests=100)
    if server.api == "anthropic":
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        with pytest.raises(UserError, match="ANTHROPIC_API_KEY is not set"):
            rewritten(server)
    assert server.seen == []


def test_a_model_that_refuses_everything_is_not_paid_to_the_end(server):
    server.usual = "refused"
    for _ in range(2):
        with pytest.raises(UserError, match="refused, empty or cut off"):
            rewritten(server, concurrency=1)
    assert len(server.seen) == 21


def test_a_servers_error_is_told_without_its_words(server):
    server.usual = 422
    with pytest.raises(UserError, match=r"answered 422 \(some_error\)") as caught:
        rewritten(server)
    assert "Trouble" not in str(caught.value)


def test_reasoning_is_left_out_of_a_rewrite_and_counts_against_the_tokens(server):
    server.usual = ("done", f"<think>{'hm ' * 600}</think>Verily")
    with pytest.raises(UserError, match=r"used up rewriter\.max_tokens"):
        rewritten(server, max_tokens=9000, concurrency=1)
    assert len(server.seen) == 10
    assert set(rewritten(server)["genz"]) == {"Verily"}


def test_another_attempt_at_the_job_does_not_spend_the_limit_again(server):
    server.script = {text: ["cut"] for text in TEXTS}
    for _ in range(3):
        with pytest.raises(UserError, match=r"used up rewriter\.max_requests"):
            rewritten(server, max_requests=130)
    assert len(server.seen) == 130
