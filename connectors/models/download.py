"""Downloads files from the model hub, resuming and verifying them. Runs in a child process."""

import hashlib
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx
import truststore

from connectors import child
from connectors.errors import Cancelled, Unavailable
from connectors.models.catalogue import HubFile
from connectors.models.fetch import Damaged, HubRefused, cannot_save

_REFUSALS = {401, 403, 404, 410, 451}
_FRUITLESS_TRIES = 3
_REPORT_SECONDS = 0.1


def download(base_url: str, files: list[HubFile], folder: Path) -> None:
    """Reports the bytes that are on disk, over all the files."""
    finished, reported_at = 0, 0.0
    with _client() as client:
        try:
            for file in files:
                for size in _complete(client, f"{base_url}/{file.name}", folder / file.name, file.size):
                    if child.stop_requested.is_set():
                        raise Cancelled()
                    if time.monotonic() - reported_at > _REPORT_SECONDS:
                        child.report(finished + size)
                        reported_at = time.monotonic()
                finished += file.size
                child.report(finished)
                _verify(folder / file.name, file)
        except OSError as error:
            raise cannot_save(error) from None


def _client() -> httpx.Client:
    # GNOME writes its SOCKS proxy with a scheme that httpx does not know.
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks", "socks5", 1)
    try:
        return httpx.Client(
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            follow_redirects=True,
            # A mirror may fetch a large file itself before it sends the first byte.
            timeout=httpx.Timeout(300, connect=20),
            headers={"Accept-Encoding": "identity"},
        )
    except (ValueError, httpx.InvalidURL):
        raise Unavailable(
            "The model cannot be downloaded through this computer's proxy.",
            "Set HTTPS_PROXY or ALL_PROXY to an http://, https:// or socks5:// address.",
        ) from None


def _complete(client: httpx.Client, url: str, target: Path, size: int) -> Iterator[int]:
    """Carries on after a dropped connection for as long as each try gets further."""
    target.touch()
    furthest, fruitless = target.stat().st_size, 0
    while target.stat().st_size < size:
        if fruitless == _FRUITLESS_TRIES:
            raise Unavailable(
                "The model could not be downloaded just now.",
                "Check your internet connection. The download will carry on from where it stopped.",
            )
        child.stop_requested.wait(fruitless / 2)
        yield target.stat().st_size
        with suppress(httpx.HTTPError):
            yield from _append(client, url, target, size)
        fruitless += 1
        if target.stat().st_size > furthest:
            furthest, fruitless = target.stat().st_size, 0


def _append(client: httpx.Client, url: str, target: Path, size: int) -> Iterator[int]:
    start = target.stat().st_size
    with client.stream("GET", url, headers={"Range": f"bytes={start}-"} if start else {}) as response:
        if response.status_code in _REFUSALS:
            raise HubRefused(f"The model hub refused the download (error {response.status_code}).")
        response.raise_for_status()
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        # A hotel's sign-in page also comes with status 200, and must not replace what is already here.
        if not resumed and int(response.headers.get("Content-Length", size)) != size:
            return
        with target.open("ab" if resumed else "wb") as output:
            for block in response.iter_raw():
                output.write(block)
                if output.tell() > size:
                    return
                yield output.tell()


def _verify(path: Path, expected: HubFile) -> None:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != expected.sha256:
        path.unlink()
        raise Damaged("The model arrived damaged, so it was thrown away.", "Try the download again.")
