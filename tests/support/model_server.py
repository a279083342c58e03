"""A server on loopback that answers chat completions, or any other request, from a script."""

import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RULES = {
    "universe": ["NVDA"],
    "entry": {"when": "drop", "pct": 1},
    "exit": {"takeProfitPct": 2, "stopPct": 1},
    "sizePct": 50,
}
HANG, DROP = "hang", "drop"


def completion(content, *, finish="stop", cost=0.0004, **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return 200, {"choices": [choice], "usage": {"total_tokens": 400, "cost": cost}}


def reading(*, cost=0.0004, **changes):
    usual = {"isTradingIdea": True, "rules": RULES, "dropped": [], "assumed": []}
    return completion(json.dumps(usual | changes), cost=cost)


def call(*calls):
    """A decision to call tools. Each is a name and its arguments."""
    wanted = [{"tool": name, "arguments": arguments} for name, arguments in calls]
    return completion(json.dumps({"decision": {"calls": wanted}}))


def answer(text, *citations, confident=True):
    decision = {"answer": text, "citations": citations, "confident": confident}
    return completion(json.dumps({"decision": decision}))


def error(code, message, *, status=None, **more):
    return status or code, {"error": {"code": code, "message": message}, **more}


class ModelServer(ThreadingHTTPServer):
    """Each of `replies` is a status, a body and any headers, or a function that gives them.

    After them comes a good reading of a sentence.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1"
        self.replies, self.requests, self.closing = deque(), [], threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.do_GET(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def do_GET(self, sent=None):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"], sent))
        reply = server.replies.popleft() if server.replies else reading()
        reply = reply() if callable(reply) else reply
        if reply == HANG:
            server.closing.wait()
        if reply in (HANG, DROP):
            return
        status, body, *headers = reply
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
