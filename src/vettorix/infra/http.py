"""What every HTTP client here shares: a check of URLs, and a request with limits."""

import ipaddress
import logging
import re
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, Final
from urllib.parse import unquote

import httpx
from attrs import frozen

from vettorix.errors import InputError
from vettorix.infra.environment import read_variable

USER_AGENT: Final = f"vettorix/{version('vettorix')}"
"""Some public endpoints turn away the default agents of HTTP libraries."""

_SHORTEST_KEY: Final = 6


class OversizeError(httpx.HTTPError):
    """A reply was larger than the limit given to `fetch`."""


@frozen
class HttpResponse:
    """A response whose body has been read to its end."""

    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def text(self) -> str:
        """The body as UTF-8."""
        return self.body.decode(errors="replace")

    @property
    def retry_after(self) -> int | None:
        """The seconds that `Retry-After` asks for, or None if it gives no such number."""
        given = self.headers.get("Retry-After", "")
        return int(given) if given.isascii() and given.isdigit() and len(given) < 6 else None


class _Thread(threading.local):
    asking = False


_thread = _Thread()
# httpx logs each request's whole URL, which often holds a key.
logging.getLogger("httpx").addFilter(lambda _: not _thread.asking)


def require_url(text: str, what: str) -> httpx.URL:
    """Parse an http or https URL, or raise `InputError` about `what`, such as "The webhook".

    The error does not repeat `text`, which may hold a key.
    """
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            url.raw_host.decode("idna")
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError(f"{what} must start with http:// or https:// and name a host.")


def origin_of(url: str) -> str:
    """Return a `url`'s scheme, host and port, which are safe to show."""
    parts = require_url(url, "A URL")
    return f"{parts.scheme}://{parts.netloc.decode()}"


def is_loopback(url: str) -> bool:
    """Return whether a `url` names this machine."""
    host = require_url(url, "A URL").host
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def redact(text: str, url: str) -> str:
    """Hide, in a server's `text`, each part of its `url` that may be a key."""
    parts = httpx.URL(url)
    after_host = b"/".join([parts.userinfo, parts.raw_path]).decode()
    pieces = {piece for each in re.split("[/?&=:;]", after_host) for piece in (each, unquote(each))}
    if parts.userinfo:
        pieces.add(b64encode(f"{parts.username}:{parts.password}".encode()).decode())
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) >= _SHORTEST_KEY:
            text = re.sub(re.escape(piece), "[hidden]", text, flags=re.IGNORECASE)
    return text


def read_key(variable: str) -> str | None:
    """Return the API key in the environment's `variable`, if any. A bad one is an `InputError`."""
    key = read_variable(variable) or ""
    if not all("!" <= each <= "~" for each in key):
        raise InputError(
            f"{variable} has a space or another character that no key has. Copy the key again."
        )
    return key or None


def make_client(*urls: httpx.URL | str, headers: Mapping[str, str] | None = None) -> httpx.Client:
    """Return a client for `urls`, or for any if none is given. It follows no redirect."""
    headers = {"User-Agent": USER_AGENT, **(headers or {})}
    return httpx.Client(headers=headers, verify=trust_for(*urls))


def trust_for(*urls: httpx.URL | str) -> ssl.SSLContext:
    """Return the TLS context for `urls`. For plain HTTP, it skips the slow load of certificates."""
    is_plain = bool(urls) and all(httpx.URL(url).scheme == "http" for url in urls)
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else _certificates()


def fetch(
    client: httpx.Client,
    method: str,
    url: httpx.URL | str,
    *,
    limit: int,
    seconds: float,
    **options: Any,
) -> HttpResponse:
    """Make one request, with limits on its size and its time, and keep its URL out of the logs.

    Args:
        client: From `make_client`.
        method: Such as "GET".
        url: Where to send it.
        limit: The most bytes of body to accept.
        seconds: The time allowed for the whole reply.
        **options: Passed on to httpx, such as `content` or `headers`.

    Raises:
        httpx.HTTPError: No whole reply came. Show `cause_of` it, since its text may hold the URL.
    """
    deadline, body = time.monotonic() + seconds, bytearray()
    _thread.asking = True
    try:
        with client.stream(method, url, timeout=seconds, **options) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > limit:
                    raise OversizeError("too large")
                # A server that trickles never trips the timeout of a single read.
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("past the deadline")
    finally:
        _thread.asking = False
    return HttpResponse(response.status_code, response.headers, bytes(body))


def cause_of(error: httpx.HTTPError) -> str:
    """Describe an `error` in words that follow a server's name: "did not answer in time"."""
    if isinstance(error, OversizeError):
        return "sent an answer that is too large"
    if isinstance(error, httpx.TimeoutException):
        return "did not answer in time"
    return "could not be reached"


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
