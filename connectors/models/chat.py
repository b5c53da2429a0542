"""The streamed chat-completions format, which llama.cpp and every endpoint speak."""

import math
import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from connectors.errors import SaysoError, Unavailable
from connectors.models.base import Completion, PromptTooLong, Token, Turn

# Runtimes obey these wherever they stand, so a mail could use them to end its turn and speak as the person.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|\w{1,30}\|>|/?(?:s|bos|eos|think|tool_call|tool_response|start_of_turn|end_of_turn)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_TOO_LONG = re.compile(r"context[ _](size|length|window)", re.IGNORECASE)
_THINK, _END_THINK = "<think>", "</think>"


def request(
    turns: Sequence[Turn],
    max_tokens: int,
    temperature: float,
    stop: Sequence[str],
    schema: dict[str, Any] | None,
) -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": [{"role": turn.role, "content": as_text(turn.content)} for turn in turns],
        "max_tokens": max_tokens,
        "temperature": temperature,
        "stream": True,
    }
    if stop:
        body["stop"] = list(stop)
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return body


def as_text(content: str) -> str:
    return _CONTROL_TOKEN.sub(r"\g<0> ", content.encode(errors="replace").decode())


def failure(detail: str) -> SaysoError:
    """The runtime's own words may quote the prompt, so they are read but not passed on."""
    if _TOO_LONG.search(detail):
        return PromptTooLong(
            "This text is too long for the model to read at once.", "Shorten it, or write this one yourself."
        )
    return SaysoError("The model could not answer.", "Try again, or choose another model in Settings.")


def checked(chunk: Any) -> dict[str, Any]:
    if not isinstance(chunk, dict) or chunk.get("error"):
        raise failure(str(chunk))
    return chunk


class Answer:
    """Collects streamed chunks, leaving out any thinking that the model does aloud first."""

    def __init__(self, on_text: Callable[[str], None] | None, *, trim: bool = True) -> None:
        self._on_text = on_text
        self._trim = trim
        self._tokens: list[Token] = []
        self._held = ""
        self._pieces: list[str] = []
        self._logprobs: list[float] = []
        self._finish_reason: str | None = None

    def add(self, chunk: dict[str, Any]) -> None:
        for choice in chunk.get("choices") or ():
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
            tokens = (choice.get("logprobs") or {}).get("content") or ()
            self._logprobs += [token["logprob"] for token in tokens if token.get("logprob") is not None]
            piece = (choice.get("delta") or {}).get("content") or choice.get("text") or ""
            if piece := piece if self._pieces or not self._trim else self._after_thinking(piece):
                self._note_rival(tokens)
                self._pieces.append(piece)
                if self._on_text:
                    self._on_text(piece)

    def completion(self) -> Completion:
        if not self._finish_reason:
            raise Unavailable("The model's answer broke off.", "Try again.")
        mean = fmean(self._logprobs) if self._logprobs else None
        return Completion(
            "".join(self._pieces), mean, cut_off=self._finish_reason == "length", tokens=tuple(self._tokens)
        )

    def _note_rival(self, tokens: Sequence[dict[str, Any]]) -> None:
        for token in tokens[:1]:
            rivals = [one for one in token.get("top_logprobs") or () if one["token"] != token["token"]]
            if len(token.get("top_logprobs") or ()) > 1 and rivals:
                start, rival = sum(map(len, self._pieces)), rivals[0]
                self._tokens.append(
                    Token(start, math.exp(token["logprob"]), rival["token"], math.exp(rival["logprob"]))
                )

    def _after_thinking(self, piece: str) -> str:
        self._held = (self._held + piece).lstrip()
        if self._held.startswith(_THINK):
            return self._held.partition(_END_THINK)[2].lstrip()
        return "" if _THINK.startswith(self._held) else self._held
