"""The market's providers on loopback, each in its documented shape, over a real chain."""

from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime

import attrs

from tests.support.gateway import rpc_error
from tests.support.http import DROP, serve
from tests.support.stage import DAY
from vettorix.infra import FakeClock
from vettorix.market import Market
from vettorix.market.providers.sources import SERVICES
from vettorix.sandbox.bindings.stock import StockStandInContract

OPEN = DAY.open + 3_600
ONE = 10**18
WETH = "0x" + "ee" * 20
CHALLENGE = 403, "<!DOCTYPE html><title>Just a moment...</title>"
FAILURES = {
    "dropped": DROP,
    "down": (502, "<html>Bad gateway</html>"),
    "throttled": (429, {"status": {"error_code": 429}}),
    "throttled in a 200": (200, {"status": "0", "message": "Too many requests"}),
    "challenged": CHALLENGE,
    "not JSON": (200, "<html></html>"),
    "of another shape": (200, {"data": 7, "chart": {}, "items": None, "assets": {}}),
    "null": (200, "null"),
    "nested": (200, "[" * 5_000),
}


def refuse_logs(request):
    """For a gateway's `choose`."""
    return (200, rpc_error("not allowed", -32601)) if request["method"] == "eth_getLogs" else None


@attrs.define
class FakePool:
    base: str
    price: str | None
    depth: float | None
    volume: float = 1_000
    quote: str = WETH
    id: str = "0x" + "ab" * 32


class Providers:
    """`faults` replaces a provider's every answer. `calls` counts the requests to each."""

    def __init__(self, chain_id):
        self.chain_id, self.now = chain_id, OPEN
        self.roster, self.shares, self.pools, self.halted = {}, {}, defaultdict(list), set()
        self.totals, self.indexed, self.actions, self.splits = {}, {}, [], []
        self.faults, self.calls, self.asked = {}, Counter(), []

    def answer(self, asked):
        _, name, *path = asked.url.path.split("/")
        self.calls[name] += 1
        self.asked.append(asked)
        return self.faults.get(name) or getattr(self, name)(path, asked.url.params)

    def robinhood(self, path, _):
        if path == ["assets"]:
            return 200, {"assets": [self._asset(*each) for each in self.roster.items()]}
        if path == ["corporate-actions"]:
            return 200, {"corpActions": self.actions}
        if path[1:] and path[1] not in self.shares:
            return 404, {"code": 5, "message": "not found"}
        stamp = f"{datetime.fromtimestamp(self.now, UTC):%Y-%m-%dT%H:%M:%S}.478722091Z"
        quotes = [
            {
                "tokenSymbol": symbol,
                "bid": f"{self.shares[symbol] - 0.01:.2f}",
                "ask": f"{self.shares[symbol] + 0.01:.2f}",
                "currency": "USD",
                "isTradingHalt": symbol in self.halted,
                "generatedAt": stamp,
            }
            for symbol in path[1:] or self.shares
        ]
        return 200, {"quotes": quotes}

    def dexscreener(self, path, _):
        tokens = path[3].split(",")
        assert (path[1:3], len(tokens) <= 30) == (["v1", "robinhood"], True)
        most = None if path[0] == "token-pairs" else 1
        return 200, [self._pair(pool) for token in tokens for pool in self.pools[token][:most]]

    def geckoterminal(self, path, query):
        if path[0] == "simple":
            asked = path[4].split(",")
            assert len(asked) <= 30
            known = {t.lower(): v for t, v in self.totals.items() if t.lower() in asked}
            keys = "token_prices", "total_reserve_in_usd", "h24_volume_usd"
            fields = {key: {t: v[n] for t, v in known.items()} for n, key in enumerate(keys)}
            return 200, {"data": {"attributes": fields}}
        if path[2] == "tokens":
            pools = [p for t, each in self.pools.items() if t.lower() == path[3] for p in each]
            gone = 404, {"errors": [{"status": "404", "title": "Not Found"}]}
            return (200, {"data": [*map(self._gecko_pool, pools)]}) if pools else gone
        if path[4] == "trades":
            return 200, {"data": [self._trade(query["token"], n) for n in range(3)]}
        rows = [[self.now - 3_600 * n, 990 - n, 992 - n, 985 - n, 991 - n, 50.5] for n in range(30)]
        return 200, {"data": {"attributes": {"ohlcv_list": rows}}}

    def blockscout(self, path, query):
        if path[1:]:
            found = self.indexed.get(path[1])
            return (200, self._token(path[1], *found)) if found else (404, {"message": "Not found"})
        start, rows = int(query.get("items_count", 0)), [*self.indexed.items()]
        following = {"items_count": start + 50, "market_cap": None, "is_name_null": False}
        items = [self._token(address, *rest) for address, rest in rows[start : start + 50]]
        return 200, {"items": items, "next_page_params": following if rows[start + 50 :] else None}

    def yahoo(self, path, _):
        if (price := self.shares.get(path[3].replace("-", "."))) is None:
            return 404, {"chart": {"result": None, "error": {"code": "Not Found"}}}
        meta = {"currency": "USD", "regularMarketPrice": price, "regularMarketTime": self.now}
        column = [price - 2, None, price]
        quote = dict.fromkeys(["open", "high", "low", "close"], column)
        times = [self.now - 7_200, self.now - 3_600, self.now]
        result = {"meta": meta, "timestamp": times, "indicators": {"quote": [quote]}}
        return 200, {"chart": {"result": [result], "error": None}}

    def nasdaq(self, *_):
        keys = "symbol", "ratio", "executionDate"
        rows = [dict(zip(keys, each, strict=True)) for each in self.splits]
        return 200, {"data": {"rows": rows or None}, "status": {"rCode": 200}}

    def finnhub(self, path, query):
        if path[0] == "stock":
            counts = {"strongBuy": 9, "buy": 20, "hold": 4, "sell": 1, "strongSell": 0}
            return 200, [counts | {"period": day} for day in ("2026-09-01", "2026-10-01")]
        story = {"headline": f"{query['symbol']} <b>rises</b>", "source": "Wire", "datetime": OPEN}
        return 200, [story | {"url": "https://news.example/a"}, story | {"url": "javascript:x"}]

    def _asset(self, address, symbol):
        return {
            "tokenSymbol": symbol,
            "tokenName": f"{symbol} Inc \u2022 Robinhood Token",
            "deployments": [
                {"contractAddress": WETH, "chainId": 1},
                {"contractAddress": address, "chainId": self.chain_id},
            ],
            "currentMultiplier": "1.500000000000000000",
            "pendingMultiplier": "",
            "status": "ASSET_STATUS_ACTIVE",
        }

    @staticmethod
    def _pair(pool):
        return {
            "chainId": "robinhood",
            "dexId": "uniswap",
            "pairAddress": pool.id,
            "baseToken": {"address": pool.base, "name": "Base", "symbol": "BASE"},
            "quoteToken": {"address": pool.quote, "name": "Quote", "symbol": "WETH"},
            "priceUsd": pool.price,
            "volume": {"h24": pool.volume},
            "priceChange": {},
            # Far from the truth, so that a test notices if it is used.
            "marketCap": 1,
        } | ({} if pool.depth is None else {"liquidity": {"usd": pool.depth}})

    @staticmethod
    def _gecko_pool(pool):
        fields = {"address": pool.id, "name": "BASE / WETH", "base_token_price_usd": pool.price}
        fields |= {"reserve_in_usd": str(pool.depth), "volume_usd": {"h24": str(pool.volume)}}
        base = {"data": {"id": f"robinhood_{pool.base.lower()}"}}
        return {"attributes": fields, "relationships": {"base_token": base}}

    def _trade(self, token, number):
        ours, other = ("to", "from") if number % 2 else ("from", "to")
        fields = {
            "block_timestamp": datetime.fromtimestamp(self.now - 60 * number, UTC).isoformat(),
            "tx_hash": "0x" + f"{number:064x}",
            "volume_in_usd": "495",
            f"{ours}_token_address": token,
            f"{ours}_token_amount": "0.5",
            f"price_{ours}_in_usd": "990",
            f"{other}_token_address": WETH,
            f"{other}_token_amount": "0.2",
            f"price_{other}_in_usd": "2475",
        }
        return {"attributes": fields}

    @staticmethod
    def _token(address, symbol, rate=None):
        return {
            "address_hash": address,
            "symbol": symbol,
            "name": symbol,
            "decimals": "18",
            "holders_count": "62",
            "total_supply": str(1_000 * ONE),
            "exchange_rate": rate,
            "volume_24h": None,
        }


class Scene:
    """The stage as if it were no sandbox, with CRWD after its 4:1 split and every provider up."""

    def __init__(self, stage, providers, url):
        self.stage, self.providers, self.clock = stage, providers, FakeClock()
        self.urls = {name: f"{url}/{name}" for name in SERVICES}
        self.network = attrs.evolve(stage.network, sandbox=None, rpc=(stage.gate.url,))
        for symbol, stock in self.network.symbols.items():
            self.list(stock.token, symbol, share=200, price="201")
        self.crwd = self.deploy("CRWD")
        self.crwd.update_multiplier(4 * ONE, stage.world.now).send(stage.firm)
        self.crwd.mint(stage.payee, 10 * ONE).send(stage.firm)
        self.list(self.crwd.address, "CRWD", share=250, price="990.095")

    def deploy(self, symbol):
        return StockStandInContract.deploy(self.stage.node, self.stage.firm, symbol)

    def list(self, address, symbol, *, share, price):
        self.providers.roster[address], self.providers.shares[symbol] = symbol, share
        self.price(address, price)

    def price(self, address, price, depth=50_000, volume=1_000):
        self.providers.pools[address] = [FakePool(address, price, depth, volume)]

    def wait(self, seconds):
        """For the market and its providers. The chain's clock is the stage's to move."""
        self.clock.sleep(seconds)
        self.providers.now += seconds

    def market(self, **urls):
        node, providers = self.stage.connect().node, self.urls | urls
        now = lambda: self.providers.now  # noqa: E731
        return Market(self.network, node, providers=providers, clock=self.clock, now=now)


@contextmanager
def scene(stage):
    providers = Providers(stage.network.chain_id)
    with serve(providers.answer) as url:
        yield Scene(stage, providers, url)
