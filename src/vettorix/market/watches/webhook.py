"""Alerts as JSON, posted to the operator's own URL."""

import hmac
import json
import weakref
from typing import Final

import httpx

from vettorix.errors import ProviderError
from vettorix.infra.http import cause_of, fetch, make_client, require_url
from vettorix.market.reports import to_json
from vettorix.market.watches.mailbox import Alert

_TIMEOUT_SECONDS: Final = 10
_MAX_REPLY_BYTES: Final = 1 << 20


class Webhook:
    """A sink for `Mailbox.deliver` that posts each alert to a URL.

    The body is JSON with the alert's `id`, `user`, `kind`, `text` and `at`.

    Args:
        url: Where to post. It may hold a key, so errors show only its host.
        secret: With one, the header `X-Vettorix-Signature` is the body's HMAC-SHA256, in hex.

    Raises:
        InputError: `url` is not an http or https URL.

    Example:
        >>> webhook = Webhook("https://example.com/alerts", secret="s3cret")
        >>> watches.mailbox.deliver("app", webhook)  # doctest: +SKIP
    """

    def __init__(self, url: str, secret: str | None = None) -> None:
        self._url, self._secret = require_url(url, "The webhook's URL"), secret
        self._client = make_client(self._url, headers={"Content-Type": "application/json"})
        weakref.finalize(self, self._client.close)

    def __call__(self, alert: Alert) -> None:
        """Post one `alert`. Raises `ProviderError` unless a 2xx comes within 10 seconds."""
        body, name = json.dumps(to_json(alert)).encode(), f"The webhook at {self._url.host}"
        headers = {}
        if self._secret:
            signature = hmac.digest(self._secret.encode(errors="surrogateescape"), body, "sha256")
            headers["X-Vettorix-Signature"] = signature.hex()
        try:
            answer = fetch(
                self._client,
                "POST",
                self._url,
                content=body,
                headers=headers,
                limit=_MAX_REPLY_BYTES,
                seconds=_TIMEOUT_SECONDS,
            )
        except httpx.HTTPError as error:
            raise ProviderError(f"{name} {cause_of(error)}.") from None
        if not 200 <= answer.status < 300:
            raise ProviderError(f"{name} answered HTTP {answer.status}.")
