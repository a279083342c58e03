"""An HTTP server on loopback, from one function."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import attrs
import httpx

DROP = "drop"


@attrs.frozen
class Asked:
    method: str
    url: httpx.URL
    headers: object
    body: bytes


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serve(answer):
    """`answer(asked)` gives a status, a body and any headers; or `DROP`. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(Asked(self.command, httpx.URL(self.path), self.headers, sent))
            if reply == DROP:
                return
            status, body, *headers = reply
            with suppress(OSError):
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_GET = do_POST = handle_any  # noqa: N815

        def log_message(self, *_):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
