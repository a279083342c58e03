"""Serving an ASGI application on a port, from a thread."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

import uvicorn
from starlette.types import ASGIApp

from vettorix.errors import VettorixError
from vettorix.infra.events import EventLogger
from vettorix.infra.text import quote

_GRACE_SECONDS: Final = 10

_events = EventLogger(__name__)


class _EventHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _events.log(record.levelno, "server_error", why=self.format(record))


logging.getLogger("uvicorn").addHandler(_EventHandler(logging.WARNING))


def listen(host: str = "127.0.0.1", port: int = 0) -> socket.socket:
    """Bind a `port` of `host`, or with 0 any free one. Raises `VettorixError` if it cannot."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise VettorixError(
            f"Port {port} of {quote(host)} cannot be used ({cause}). Choose another port or host."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(app: ASGIApp, listener: socket.socket | None = None) -> Iterator[str]:
    """Serve an application from a thread for the length of a `with` block, and give its URL.

    On leaving the block, requests under way get ten seconds to finish.

    Args:
        app: What `create_app` returned, or any other ASGI application.
        listener: A bound socket, which is closed afterwards. By default, a free loopback port.

    Raises:
        VettorixError: The server could not start.

    Example:
        >>> import httpx
        >>> from starlette.responses import PlainTextResponse
        >>> with serving(PlainTextResponse("Hello")) as url:
        ...     httpx.get(url, trust_env=False).text
        'Hello'
    """
    # The application decides whose forwarded addresses to believe. No access log is kept, since
    # a query holds rules that may not be public yet.
    config = uvicorn.Config(
        app,
        proxy_headers=False,
        access_log=False,
        log_config=None,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    with listener or listen() as bound:
        host, port = bound.getsockname()[:2]
        thread = threading.Thread(target=server.run, args=([bound],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise VettorixError("The server could not start. The log says why.")
                time.sleep(0.01)
            yield f"http://{f'[{host}]' if ':' in host else host}:{port}"
        finally:
            server.should_exit = True
            thread.join(_GRACE_SECONDS + 1)
