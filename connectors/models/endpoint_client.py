"""The HTTP side of `Endpoint`. Runs in a child process."""

import json
import ssl
from typing import Any

import httpx
import truststore

from connectors import child
from connectors.errors import SaysoError, Unavailable
from connectors.models import chat
from connectors.models.base import PromptTooLong


class _EffortRefused(Exception):
    """Other servers refuse the field, or its value, each in words of its own."""


def complete(url: str, model_name: str, api_key: str, request: dict[str, Any]) -> None:
    """Reports each chunk of the answer."""
    body = request | {"model": model_name}
    try:
        # Ollama lets a model think unless told this, and the thinking uses up the answer's tokens.
        _ask(url, api_key, body | {"reasoning_effort": "none"})
    except _EffortRefused:
        _ask(url, api_key, body)


def _ask(url: str, api_key: str, body: dict[str, Any]) -> None:
    try:
        with httpx.stream(
            "POST",
            f"{url}/chat/completions",
            json=body,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=httpx.Timeout(240, connect=10),
            # Either would carry mail to a host that the person never agreed to.
            trust_env=False,
            follow_redirects=False,
        ) as response:
            if not response.is_success:
                if response.status_code in (400, 422) and "reasoning_effort" in body:
                    raise _EffortRefused
                raise _refusal(response, body["model"])
            _forward(response)
    except httpx.HTTPError as error:
        if "CERTIFICATE" in str(error).upper():
            raise SaysoError(
                "This computer does not trust the model server's certificate.",
                "Check its address in Settings.",
            ) from None
        raise Unavailable(f"The model server at {url} did not answer.", "Check that it is running.") from None


def _forward(response: httpx.Response) -> None:
    if "text/event-stream" not in response.headers.get("Content-Type", ""):
        raise _not_compatible()
    for line in response.iter_lines():
        field, _, value = line.partition(":")
        if child.stop_requested.is_set() or (field, value.strip()) == ("data", "[DONE]"):
            return
        if field == "data":
            try:
                chunk = json.loads(value)
            except ValueError:
                raise _not_compatible() from None
            child.report(chat.checked(chunk))


def _not_compatible() -> SaysoError:
    return SaysoError(
        "That server does not answer like an OpenAI-compatible one.",
        "Check its address, which often ends in /v1.",
    )


def _refusal(response: httpx.Response, model_name: str) -> SaysoError:
    status = response.status_code
    if 300 <= status < 400:
        return SaysoError(
            "The model server points to another address, and Sayso does not follow with your mail.",
            "If you trust that address, enter it in Settings.",
        )
    if status in (401, 403):
        return SaysoError("The model server did not accept the API key.", "Enter it again in Settings.")
    if status == 404:
        return SaysoError(
            f"The server has no model called “{model_name}” at that address.", "Check both in Settings."
        )
    failure = chat.failure(next(response.iter_text(4096), ""))
    if (status == 429 or status >= 500) and not isinstance(failure, PromptTooLong):
        return Unavailable(f"The model server is busy or in trouble (error {status}).", "Try again later.")
    return failure
