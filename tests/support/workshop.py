"""An assistant with a scripted model, a few small tools and a clock that the test moves."""

from functools import cached_property

from attrs import evolve

from vettorix.assistant import Assistant, Caller, Effect, Model, tool
from vettorix.assistant.budget import Budget
from vettorix.assistant.tool_definition import EffectCheck
from vettorix.errors import ProviderError
from vettorix.infra import FakeClock, Network
from vettorix.market import Market, Watches

ME, YOU = "local:me", "telegram:7"
NOON = 1_793_102_400


class Workshop:
    """`log` holds each call that reached a tool. `on_close` runs in the middle of the action."""

    def __init__(self, server):
        self.server, self.now, self.log = server, NOON, []
        self.quotes = {"NVDA": {"price": 187.432, "premiumPct": 0.1}, "TSLA": {"price": 402.5}}
        self.open, self.names, self.is_stuck, self.on_close = {1, 2}, {}, False, lambda: None

    def script(self, *replies):
        self.server.replies.extend(replies)

    def assistant(self, *more, target="the test chain", **options):
        model = Model("a/b", url=self.server.url, budget=Budget("100"), clock=FakeClock())
        return Assistant(model, [*self.tools(target), *more], now=lambda: self.now, **options)

    @cached_property
    def watches(self):
        """Only its outbox is used."""
        network = evolve(Network.load("robinhood"), rpc=(self.server.url,))
        return Watches(Market(network, providers={"all": None}), now=lambda: self.now)

    def delivered(self):
        alerts = []
        self.watches.mailbox.deliver("local", alerts.append)
        return [each.text for each in alerts]

    def offered(self, request=-1):
        sent = self.server.requests[request][2]["messages"][0]["content"]
        lines = sent.partition("Tools:\n")[2].splitlines()
        return [line[2:].split("(")[0].split(":")[0] for line in lines]

    def tools(self, target="the test chain"):
        @tool(Effect.READ)
        def get_price(symbol: str) -> dict:
            """A price."""
            self.log.append(symbol)
            if symbol not in self.quotes:
                raise ProviderError(f"Nothing is known of {symbol}. It may be 777.")
            return self.quotes[symbol]

        @tool(Effect.READ)
        def echo(text: str) -> dict:
            """Say it back."""
            self.log.append(text)
            return {"said": text, "names": self.names}

        is_named = EffectCheck(
            lambda c, _: self.names.get(c.owner), lambda _, now, a: now == a["name"]
        )

        @tool(Effect.REVERSIBLE, check=is_named)
        def rename(caller: Caller, name: str) -> str:
            """Change the caller's name."""
            self.names[caller.owner] = name
            return "renamed"

        is_closed = EffectCheck(
            lambda _, a: a["position"] in self.open, lambda was, now, _: was > now
        )

        @tool(check=is_closed, target=target)
        def close(position: int) -> str:
            """Close a position."""
            self.log.append(f"close {position}")
            self.open -= set() if self.is_stuck else {position}
            self.on_close()
            return "closed"

        return [get_price, echo, rename, close]
