"""`vettorix serve` on its own sandbox: practice while exams are relayed, then 50 clients at once.

It fails on any error, or if relaying makes the median practice run over 1.5 times slower.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import httpx

CLIENTS = 50
VISITS = 4
MAX_SLOWDOWN = 1.5
_TURNS, _SECONDS_A_TURN = 4, 3
_NO_LIMITS = ("exams-per-client", "exams-per-payee", "practice-per-minute", "daily-spend")

_numbers = itertools.count()


def new_rules() -> dict[str, Any]:
    """Different at each call, so that nothing can be answered from memory."""
    size, tenths = divmod(next(_numbers), 96)
    return {
        "universe": ["NVDA", "TSLA"],
        "entry": {"when": "drop", "pct": 0.5},
        "exit": {"takeProfitPct": (5 + tenths) / 10, "stopPct": 1},
        "sizePct": 10 + size % 91,
    }


@contextmanager
def site() -> Iterator[str]:
    """The real command, with its limits lifted, since every client has the same address."""
    command = [sys.executable, "-m", "vettorix", "serve", "--simulated", "--port", "0"]
    command += (f"--{name}=1000000" for name in _NO_LIMITS)
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"VETTORIX_HOME": home}
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as child:
            assert child.stderr is not None
            try:
                url = next(line for line in child.stderr if line.startswith("Serving")).split()[1]
                threading.Thread(target=child.stderr.read, daemon=True).start()
                yield url
            finally:
                child.terminate()


def practise(client: httpx.Client) -> list[float]:
    """The seconds that each of a turn's practice runs takes."""
    times, end = [], time.monotonic() + _SECONDS_A_TURN
    while time.monotonic() < end:
        began = time.perf_counter()
        client.post("/api/practice", json={"rules": new_rules()}).raise_for_status()
        times.append(time.perf_counter() - began)
        time.sleep(0.005)
    return times


def relay(client: httpx.Client, stop: threading.Event) -> int:
    """Sit exams one after another, each to its checked grade. Returns how many."""
    count = 0
    while not stop.is_set():
        reply = client.post("/api/exams", json={"rules": new_rules()}).raise_for_status()
        while not client.get(reply.headers["Location"]).raise_for_status().json()["verification"]:
            time.sleep(0.2)
        count += 1
    return count


def visit(client: httpx.Client, together: threading.Barrier) -> list[int]:
    """What one visitor asks for. Returns the statuses."""
    together.wait()
    sat = client.post("/api/exams", json={"rules": new_rules()})
    replies = [sat]
    for _ in range(VISITS):
        replies += (client.get(path) for path in ("/", "/how-it-works", "/exams"))
        replies += (
            client.post(f"/api/{e}", json={"rules": new_rules()}) for e in ("practice", "odds")
        )
    replies.append(client.get(f"/exams/{sat.json().get('id')}"))
    return [reply.status_code for reply in replies]


def main() -> None:
    """Take turns with and without exams, and print the ratios."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=2)
    with (
        site() as url,
        httpx.Client(base_url=url, timeout=300, limits=limits, trust_env=False) as client,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        alone, beside, exams = [], [], 0
        for _ in range(_TURNS):
            alone += practise(client)
            stop = threading.Event()
            relaying = [pool.submit(relay, client, stop) for _ in range(3)]
            beside += practise(client)
            stop.set()
            exams += sum(each.result() for each in relaying)
        together = threading.Barrier(CLIENTS)
        visits = [pool.submit(visit, client, together) for _ in range(CLIENTS)]
        statuses = Counter(status for each in visits for status in each.result())

    ratios = {}
    for name, index in (("median", 9), ("95th percentile", 18)):
        quiet, busy = (statistics.quantiles(each, n=20)[index] for each in (alone, beside))
        ratios[name] = busy / quiet
        print(
            f"Practice, {name}: {quiet * 1_000:.1f} ms alone, {busy * 1_000:.1f} ms while "
            f"{exams} exams were relayed, ratio {busy / quiet:.2f}"
        )
    errors = statuses.total() - statuses[200]
    print(f"{CLIENTS} clients: {statuses.total():,} requests, {errors} errors")
    if errors or ratios["median"] > MAX_SLOWDOWN:
        raise SystemExit(
            f"A request failed, or practice slowed too much. Statuses: {dict(statuses)}"
        )


if __name__ == "__main__":
    main()
