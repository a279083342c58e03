"""How fast the scoreboard's index takes in logs, and in how much memory.

A made-up chain is served over HTTP on loopback, and a new process syncs it with the real indexer:
requests, JSON, decoding and SQLite. Run it as `make bench-index`.
"""

import argparse
import json
import multiprocessing
import resource
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, Final, NamedTuple

from eth_abi import abi

from vettorix.chain import Node
from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.chain.bindings.pool_factory import PoolFactoryContract
from vettorix.infra.network import LOCAL_CHAIN_ID, Network, Stock
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.scoreboard.index import rows
from vettorix.scoreboard.index.indexer import Indexer
from vettorix.scoreboard.index.scope import DOLLAR, IndexScope

TARGET_MEMORY_RATIO: Final = 1.15

WALLETS: Final = [to_hex(keccak256(bytes([n]))[:20]) for n in range(40)]
STOCK, USDG, POOL, FEED, FACTORY, REGISTRY = (f"0x{n:040x}" for n in range(0xA1, 0xA7))
BLOCKS_A_SECOND: Final = 10
TRADES_A_BLOCK: Final = 13
"""Robinhood Chain's rate of stock movements: about 130 a second."""
MAX_LOGS: Final = 10_000
"""The public endpoint's limit for a reply."""


class Chain:
    """Every block has its trades, each of two transfers and a swap.

    With `watched`, the wallets register in block 0, so each trade needs its receipt and its block.
    Otherwise they register last, and all that they did is read as their past.
    """

    def __init__(self, logs: int, *, watched: bool) -> None:
        self.head = -(-logs // (TRADES_A_BLOCK * (3 if watched else 2))) + 1
        self._bound_in = 0 if watched else self.head
        get_pool = PoolFactoryContract(Node.connect("http://127.0.0.1", remember=False), FACTORY)
        self._get_pool = to_hex(get_pool.get_pool(STOCK, USDG, 500).data)

    def answer(self, request: dict[str, Any]) -> str:
        """One JSON-RPC reply. Text is put together by hand, to keep the server's share small."""
        try:
            body = (
                f'"result":{getattr(self, "_" + request["method"][4:].lower())(*request["params"])}'
            )
        except OverflowError:
            body = (
                '"error":{"code":-32000,"message":"logs matched by query exceeds limit of 10000"}'
            )
        return f'{{"jsonrpc":"2.0","id":{request["id"]},{body}}}'

    def _chainid(self) -> str:
        return f'"{LOCAL_CHAIN_ID:#x}"'

    def _blocknumber(self) -> str:
        return f'"{self.head:#x}"'

    def _getcode(self, *_: object) -> str:
        return '"0x00"'

    def _call(self, call: dict[str, str], _: object) -> str:
        pool = POOL if call["data"] == self._get_pool else ZERO_ADDRESS
        return f'"{rows.address_to_topic(pool)}"'

    def _getblockbynumber(self, tag: str, _: object) -> str:
        n = self.head if tag == "latest" else int(tag, 16)
        return f'{{"number":"{n:#x}","hash":"0x{n:064x}","timestamp":"{n // 10:#x}"}}'

    def _gettransactionreceipt(self, tx: str) -> str:
        block, trade = divmod(int(tx[-16:], 16), TRADES_A_BLOCK)
        amounts = f"{2**256 - 10**18:064x}{2 * 10**8:064x}{0:0192x}"
        swap = _log(block, trade, 2, POOL, [rows.SWAP, *[rows.address_to_topic(POOL)] * 2], amounts)
        return (
            f'{{"transactionHash":"{tx}","blockNumber":"{block:#x}","blockHash":"0x{block:064x}",'
            f'"from":"{POOL}","gasUsed":"0x30d40","effectiveGasPrice":"0x1312d00",'
            f'"logs":[{_transfer(block, trade, 0)},{_transfer(block, trade, 1)},{swap}]}}'
        )

    def _getlogs(self, query: dict[str, Any]) -> str:
        first, last = int(query["fromBlock"], 16), int(query["toBlock"], 16)
        logs = []
        if query["address"] == [REGISTRY] and first <= self._bound_in <= last:
            for number, wallet in enumerate(WALLETS):
                data = abi.encode(["string", "bytes"], ["agentWallet", bytes.fromhex(wallet[2:])])
                topics = [rows.METADATA_SET, f"0x{number:064x}", rows.AGENT_WALLET]
                logs.append(_log(self._bound_in, number, 0, REGISTRY, topics, data.hex()))
        elif query["topics"][:1] == [rows.TRANSFER]:
            blocks, leg = range(max(first, 1), min(last + 1, self.head)), len(query["topics"]) - 2
            if len(blocks) * TRADES_A_BLOCK > MAX_LOGS:
                raise OverflowError
            logs = [_transfer(block, n, leg) for block in blocks for n in range(TRADES_A_BLOCK)]
        return f"[{','.join(logs)}]"


def _transfer(block: int, trade: int, leg: int) -> str:
    """Leg 0 pays the pool, and leg 1 brings the stock."""
    wallet = WALLETS[(block * TRADES_A_BLOCK + trade) % len(WALLETS)]
    parties = map(rows.address_to_topic, (POOL, wallet) if leg else (wallet, POOL))
    token, amount = (STOCK, 10**18) if leg else (USDG, 2 * 10**8)
    return _log(block, trade, leg, token, [rows.TRANSFER, *parties], f"{amount:064x}")


def _log(block: int, trade: int, leg: int, address: str, topics: list[str], data: str) -> str:
    quoted = '","'.join(topics)
    return (
        f'{{"address":"{address}","topics":["{quoted}"],"data":"0x{data}",'
        f'"blockNumber":"{block:#x}","blockHash":"0x{block:064x}","transactionIndex":"{trade:#x}",'
        f'"transactionHash":"0x{block * TRADES_A_BLOCK + trade:064x}",'
        f'"logIndex":"{3 * trade + leg:#x}","removed":false}}'
    )


class Run(NamedTuple):
    """What one sync stored and took."""

    logs: int
    seconds: float
    peak_mib: float


def sync(url: str) -> Run:
    """Sync into a new file. It runs in a process of its own, so that the peak is its alone."""
    network = Network(
        name="benchmark",
        chain_id=LOCAL_CHAIN_ID,
        rpc=(url,),
        usdg=USDG,
        uniswap_v3_factory=FACTORY,
        symbols={"NVDA": Stock(FEED, STOCK, 500)},
        identity_registry=REGISTRY,
    )
    node, scope = Node.of(network, remember=False), IndexScope.of(network, ether_price=DOLLAR)
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "index.sqlite"), time.perf_counter()
        with Indexer.open(node, scope, path) as indexer:
            indexer.sync(confirmations=0)
        seconds = time.perf_counter() - start
        with closing(sqlite3.connect(path)) as db:
            query = "SELECT (SELECT count(*) FROM transfers) + (SELECT count(*) FROM swaps)"
            (logs,) = db.execute(query).fetchone()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Run(logs, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def measure(chain: Chain) -> Run:
    """Serve a chain from this process while another syncs it."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_batch = isinstance(asked, list)
            text = f"[{','.join(map(chain.answer, asked))}]" if is_batch else chain.answer(asked)
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            run = pool.submit(sync, f"http://127.0.0.1:{server.server_port}").result()
        server.shutdown()
    return run


def main() -> None:
    """Print a table, and fail if a log is lost or memory grows with their number."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[100_000, 1_000_000])
    sizes, misses = parser.parse_args().sizes, []
    print("| Reading | Logs stored | Logs a second | Times the chain's pace | Peak MiB |")
    print("|---|---|---|---|---|")
    for name, watched in (("Transfers", False), ("Trades, with receipts and blocks", True)):
        runs = []
        for size in sizes:
            chain = Chain(size, watched=watched)
            runs.append(run := measure(chain))
            pace = chain.head / BLOCKS_A_SECOND / run.seconds
            rates = f"{run.logs / run.seconds:,.0f} | {pace:,.0f}"
            print(f"| {name} | {run.logs:,} | {rates} | {run.peak_mib:.0f} |", flush=True)
            if run.logs < size:
                misses.append(f"{name}: only {run.logs} of {size} logs were stored.")
        if runs[1].peak_mib > TARGET_MEMORY_RATIO * runs[0].peak_mib:
            misses.append(f"{name}: memory grew with the number of logs.")
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
