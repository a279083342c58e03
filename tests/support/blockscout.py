"""Blockscout's two token routes on loopback, with the faults that have been seen there."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

THROTTLE_IN_A_200 = (200, json.dumps({"status": "0", "message": "Too many requests"}))
PAGE = 50


class Blockscout:
    """`holders` has each token's `(address, amount, verified name or None, is a contract)`.

    `choose` may answer a request, given its number, with a status and a body of its own.
    """

    def __init__(self):
        self.holders, self.counts, self.requests, self.choose = {}, {}, [], lambda number: None
        self.keys = set()

    def answer(self, url):
        self.requests.append(url)
        if fault := self.choose(len(self.requests)):
            return fault
        token, *rest = url.path.removeprefix("/api/v2/tokens/").split("/")
        if token not in self.holders:
            return 404, '{"message": "Not found"}'
        rows = sorted(self.holders[token], key=lambda row: -row[1])
        if not rest:
            return 200, json.dumps({"holders_count": str(self.counts.get(token, len(rows)))})
        return 200, self.page(rows, int(url.params.get("items_count", 0)))

    @staticmethod
    def page(rows, start):
        items = [
            {
                "address": {
                    "hash": to,
                    "name": name,
                    "is_verified": bool(name),
                    "is_contract": code,
                },
                "value": str(amount),
            }
            for to, amount, name, code in rows[start : start + PAGE]
        ]
        following = {"items_count": start + PAGE} if start + PAGE < len(rows) else None
        return json.dumps({"items": items, "next_page_params": following})


@contextmanager
def blockscout():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            explorer.keys.add(self.headers["Authorization"])
            status, body = explorer.answer(httpx.URL(self.path))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    explorer = Blockscout()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        explorer.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield explorer
        finally:
            server.shutdown()
