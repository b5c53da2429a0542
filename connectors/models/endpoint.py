"""A model behind an OpenAI-compatible server, such as Ollama, LM Studio or vLLM."""

import ipaddress
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any
from urllib.parse import urlsplit

from connectors.child import Child
from connectors.errors import SaysoError
from connectors.models.base import Turn
from connectors.models.hosted import HostedModel

# Strict, so that this module and the HTTP library cannot read different hosts out of one address.
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./~%:-]*)?", re.I | re.ASCII)


class ConsentNeeded(SaysoError):
    """Mail would leave this computer, and the person has not agreed to that."""


class Endpoint(HostedModel):
    def __init__(
        self,
        url: str,
        model_name: str,
        api_key: Callable[[], str],
        *,
        consent: bool,
        languages: Collection[str] = ("en",),
    ) -> None:
        self.url = base_url(url)
        if (elsewhere := destination(self.url, model_name)) and not consent:
            raise ConsentNeeded(
                f"This model is not on this computer, so your mail would be sent to {elsewhere}.",
                "Agree to that first, or choose another model.",
            )
        super().__init__(Child("connection to the model server"), languages)
        self._model_name = model_name
        self._api_key = api_key

    def _target(self, turns: Sequence[Turn], adapter: str) -> tuple[Any, ...]:
        return "connectors.models.endpoint_client:complete", self.url, self._model_name, self._api_key()


def base_url(typed: str) -> str:
    """Accepts an address as servers print it: with or without its scheme, `/v1` or `/chat/completions`."""
    url = typed.strip().rstrip("/").removesuffix("/chat/completions")
    scheme_given = "://" in url
    url = url if scheme_given else f"http://{url}"
    try:
        parts = urlsplit(url)
        host = parts.hostname if _ADDRESS.fullmatch(url) and parts.port != 0 else None
    except ValueError:
        host = None
    if not host:
        raise SaysoError("That is not a server's address.", "It should look like http://localhost:11434/v1.")
    scheme = parts.scheme
    if scheme == "http" and not _on_own_network(host):
        if scheme_given:
            raise SaysoError(
                f"Your mail would cross the internet to {host} unencrypted.", "Use its https:// address."
            )
        scheme = "https"
    return f"{scheme}://{parts.netloc.lower()}{parts.path or '/v1'}"


def destination(url: str, model_name: str) -> str | None:
    """Where mail would go, or None when it stays on this computer."""
    host = urlsplit(base_url(url)).hostname or ""
    address = _ip_address(host)
    if host != "localhost" and not (address and address.is_loopback):
        return host
    # Ollama passes requests for these models on to its own servers.
    return "Ollama's cloud" if model_name.strip().lower().endswith((":cloud", "-cloud")) else None


def _on_own_network(host: str) -> bool:
    if address := _ip_address(host):
        return not address.is_global
    return host.endswith((".local", ".lan", ".internal", ".home.arpa")) or (
        "." not in host and host[0].isalpha()
    )


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
