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
    """An answer passed its limit of size."""


@frozen
class HttpResponse:
    """A whole response."""

    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def text(self) -> str:
        """The body as UTF-8."""
        return self.body.decode(errors="replace")

    @property
    def retry_after(self) -> int | None:
        """The seconds that it asks a client to wait."""
        given = self.headers.get("Retry-After", "")
        return int(given) if given.isascii() and given.isdigit() and len(given) < 6 else None


class _Thread(threading.local):
    asking = False


_thread = _Thread()
# httpx logs each request's whole URL, which often holds a key.
logging.getLogger("httpx").addFilter(lambda _: not _thread.asking)


def require_url(text: str, what: str) -> httpx.URL:
    """Read an http or https URL. The error does not echo it, since it may hold a key."""
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            url.raw_host.decode("idna")
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError(f"{what} must start with http:// or https:// and name a host.")


def origin_of(url: str) -> str:
    """A URL's scheme, host and port alone."""
    parts = require_url(url, "A URL")
    return f"{parts.scheme}://{parts.netloc.decode()}"


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine."""
    host = require_url(url, "A URL").host
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def redact(text: str, url: str) -> str:
    """Hide each part of a URL that may be a key, in what its server said."""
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
    """A service's key from the environment, if it is there, without any quotes around it."""
    key = read_variable(variable) or ""
    if not all("!" <= each <= "~" for each in key):
        raise InputError(f"{variable} has a space or another character that no key has.")
    return key or None


def make_client(*urls: httpx.URL | str, headers: Mapping[str, str] | None = None) -> httpx.Client:
    """A client for those URLs, or for any. It follows no redirect."""
    headers = {"User-Agent": USER_AGENT, **(headers or {})}
    return httpx.Client(headers=headers, verify=trust_for(*urls))


def trust_for(*urls: httpx.URL | str) -> ssl.SSLContext:
    """Loading the certificates is slow, so plain HTTP gets a context that trusts no one."""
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
    """Ask for at most `limit` bytes. Any failure is an `httpx.HTTPError`: see `cause_of`."""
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
    """What a server did, to follow its name. The error's own text may hold the URL."""
    if isinstance(error, OversizeError):
        return "sent an answer that is too large"
    if isinstance(error, httpx.TimeoutException):
        return "did not answer in time"
    return "could not be reached"


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
