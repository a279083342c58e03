"""What every request passes first: a limit of size and a check of origin. Replies get headers."""

import asyncio
from collections.abc import Callable
from typing import Final

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vettorix.infra.text import describe_size
from vettorix.web.problems import ProblemError, invalid

MAX_BODY_BYTES: Final = 32 * 1024

_BODY_SECONDS: Final = 10
_HEADERS: Final = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class RequestGuard:
    """ASGI middleware. `refuse` writes the reply to a request that goes no further."""

    def __init__(self, app: ASGIApp, refuse: Callable[[Request, Exception], Response]) -> None:
        self._app, self._refuse = app, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle a connection."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            _check_origin(request)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except ProblemError as problem:
            return await self._refuse(request, problem)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # The server drops the body of a reply to HEAD.
        asked = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        return await self._app(asked, replay, send_with_headers)


def _check_origin(request: Request) -> None:
    """Another site's page must not spend a visitor's allowance, or reach a site on loopback."""
    headers = request.headers
    if "sec-fetch-site" in headers:
        is_foreign = headers["sec-fetch-site"] in ("cross-site", "same-site")
    else:
        origin = headers.get("origin")
        is_foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    if is_foreign and request.method not in ("GET", "HEAD"):
        raise ProblemError(403, "This was sent from a page of another site.")


async def _body(request: Request) -> bytes:
    limit = describe_size(MAX_BODY_BYTES)
    too_large = invalid({"body": f"The body is larger than the limit of {limit}."}, 413)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise ProblemError(408, f"The body did not arrive in {_BODY_SECONDS} seconds.") from None
    return bytes(body)
