"""Anthropic's API and OpenAI-compatible servers, through their own SDKs.

The SDKs retry rate limits, overload and lost connections, with backoff and as Retry-After asks.
Any error that remains stops the stage. It is not recorded as a failure of the sentence.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from genvsdisc.data.rewriting.prompt import Ask, Outcome, Reply, Request
from genvsdisc.errors import UserError
from genvsdisc.store.specs.execution import Access

TIMEOUT_SECONDS = 300
ANTHROPIC_ENDS: dict[str | None, Outcome] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "refusal": "refused",
}
OPENAI_ENDS: dict[str | None, Outcome] = {"stop": "done", "content_filter": "refused"}
FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
# What the chat templates of Gemma and Mistral raise, as a server passes it on.
NO_SYSTEM_ROLE = re.compile("system role|roles must alternate", re.IGNORECASE)


def _sdk(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise UserError(
            f"This back end needs the package {name}, of the extra genvsdisc[apis]. In the "
            "checkout, install it with: pip install '.[apis]'"
        ) from None


def _key(variable: str, *, needed: bool) -> str:
    key = os.environ.get(variable, "").strip()
    if needed and not key:
        raise UserError(f"{variable} is not set. Put your API key in that environment variable.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds a non-ASCII or unprintable character. Set it again.")
    return key or "no-key-needed"


def _kind(body: Any) -> str:
    """The error's code words, such as model_not_found."""
    about = body.get("error", body) if isinstance(body, dict) else None
    words = [about.get(key) for key in ("type", "code", "param")] if isinstance(about, dict) else []
    codes = [word for word in words if isinstance(word, str) and re.fullmatch("[a-z_]{1,40}", word)]
    return f" ({', '.join(dict.fromkeys(codes))})" if codes else ""


def _tokens(reply: Any, field: str, limit: int, outcome: Outcome, text: str) -> int:
    """As the server counts them. One that does not is taken at two characters a token."""
    counted = getattr(reply.usage, field, None)
    return int(counted or (limit if outcome == "cut_off" else len(text) // 2))


@contextmanager
def _explained(sdk: Any, variable: str) -> Iterator[None]:
    """Turns the SDK's errors into messages for the user. They leave out the server's own words,
    which may quote the key or the sentence."""
    try:
        yield
    except sdk.APIError as error:
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            problem = f"refused the key ({status}). Check {variable}"
        elif status is None:
            problem = "cannot be reached. Check the connection and rewriter.base_url"
        else:
            remedy = "Check rewriter.model, rewriter.base_url and the account"
            if status == 429 or status >= 500:
                remedy = "Check the account's limits, wait, or lower rewriter.concurrency"
            problem = f"answered {status}{_kind(error.body)}. {remedy}"
        raise UserError(
            f"The rewriting server {problem}. Then run the same command again: every reply so far "
            "is cached."
        ) from None
    except (AttributeError, IndexError, TypeError, ValueError):
        raise UserError(
            "The rewriting server's reply is not in the API's format. Check rewriter.base_url; "
            "that of an OpenAI-compatible server usually ends in /v1."
        ) from None


def _options(access: Access, key: str) -> dict[str, Any]:
    return {
        "api_key": key,
        "base_url": access.base_url,
        "max_retries": access.retries,
        "timeout": TIMEOUT_SECONDS,
    }


def anthropic(model: str, access: Access) -> Ask:
    sdk = _sdk("anthropic")
    key = _key("ANTHROPIC_API_KEY", needed=True)
    client = sdk.Anthropic(**_options(access, key))

    def ask(request: Request, limit: int) -> Reply:
        with _explained(sdk, "ANTHROPIC_API_KEY"):
            try:
                message = client.messages.create(
                    model=model,
                    max_tokens=limit,
                    system=request.system,
                    messages=[{"role": "user", "content": request.user}],
                )
            except sdk.BadRequestError as error:
                if "content filtering" in error.message:
                    return Reply("refused")
                raise
            text = "".join(block.text for block in message.content if block.type == "text")
            outcome = ANTHROPIC_ENDS.get(message.stop_reason, "cut_off")
            return Reply(outcome, text, _tokens(message, "output_tokens", limit, outcome, text))

    return ask


def openai(model: str, access: Access) -> Ask:
    sdk = _sdk("openai")
    own_server = access.base_url or os.environ.get("OPENAI_BASE_URL")
    key = _key("OPENAI_API_KEY", needed=not own_server)
    client = sdk.OpenAI(**_options(access, key))
    # OpenAI's reasoning models refuse max_tokens, and Ollama ignores its successor.
    is_openai = f".{client.base_url.host}".endswith((".openai.com", ".azure.com"))
    cap = "max_completion_tokens" if is_openai else "max_tokens"
    system_role = True

    def complete(request: Request, limit: int) -> Any:
        nonlocal system_role
        tried, options = system_role, dict[str, Any]({cap: limit})
        messages = request.messages(system_role=tried)
        try:
            return client.chat.completions.create(model=model, messages=messages, **options)
        except sdk.BadRequestError as error:
            if not (tried and NO_SYSTEM_ROLE.search(error.message)):
                raise
        system_role = False
        return complete(request, limit)

    def ask(request: Request, limit: int) -> Reply:
        with _explained(sdk, "OPENAI_API_KEY"):
            try:
                completion = complete(request, limit)
            except sdk.BadRequestError as error:
                if error.code in FILTER_CODES:
                    return Reply("refused")
                raise
            choice = completion.choices[0]
            text, outcome = (
                choice.message.content or "",
                OPENAI_ENDS.get(choice.finish_reason, "cut_off"),
            )
            tokens = _tokens(completion, "completion_tokens", limit, outcome, text)
            return Reply("refused" if choice.message.refusal else outcome, text, tokens)

    return ask
