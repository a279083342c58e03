"""What an account is worth at its feeds' prices."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from attrs import field, frozen

from vettorix.chain.abi.address import Address, AddressLike
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.bindings.token import TokenContract
from vettorix.chain.contracts.multicall import results_of, try_all
from vettorix.chain.node import Node
from vettorix.infra.formats import format_bps, format_stock, format_usdg
from vettorix.infra.serialization import HIDDEN, BigInt, Serializable, json_key
from vettorix.protocol.guard import DUST_PARTS, Holding
from vettorix.protocol.units import BPS


@frozen
class HeldStock(Serializable):
    """Some stock that a vault or a Desk holds."""

    symbol: str
    token: Address
    amount: BigInt
    """In the token's raw units."""
    value: int
    """In USDG units at its feed's latest answer; 0 if the feed gives no positive one."""
    is_priced: bool = field(metadata=json_key("priced"))
    """False if the feed gives no positive answer, or the token's oracle is paused."""

    def __str__(self) -> str:
        worth = format_usdg(self.value) if self.is_priced else "no reliable price"
        return f"{format_stock(self.amount, self.symbol)} ({worth})"


@frozen(kw_only=True)
class Valuation(Serializable, properties=["equity", "profit", "room"]):
    """A vault's USDG and stock, beside its stake and floor. Amounts are USDG units."""

    stake: int = field(metadata=HIDDEN)
    floor: int | None
    """None on a Desk of version 0.1.0, which has no loss limit."""
    cash: int
    stocks: tuple[HeldStock, ...] = field(metadata=json_key("holdings"))

    @property
    def equity(self) -> int:
        """The cash plus each stock at its feed's latest answer."""
        return self.cash + sum(each.value for each in self.stocks)

    @property
    def profit(self) -> int:
        """The equity less the stake. Negative for a loss."""
        return self.equity - self.stake

    @property
    def room(self) -> int | None:
        """How much more it can lose before anyone can stop it. Negative under the floor."""
        return None if self.floor is None else self.equity - self.floor

    @property
    def can_be_stopped(self) -> bool:
        """Whether anyone may quash it: it is under its floor, at prices that all hold."""
        return (self.room or 0) < 0 and all(each.is_priced for each in self.stocks)

    @property
    def to_sell(self) -> tuple[HeldStock, ...]:
        """Its stocks, unless they are dust: worth a thousandth of the stake or less in all.

        :meta private:
        """
        is_priced = all(each.is_priced for each in self.stocks)
        return (
            () if is_priced and self.equity - self.cash <= self.stake // DUST_PARTS else self.stocks
        )

    def describe(self) -> dict[str, str]:
        """Put its equity, holdings and room above the floor in words, each under a heading.

        :meta private:
        """
        outcome = (
            f"{'a loss' if self.profit < 0 else 'a profit'} of {format_usdg(abs(self.profit))}"
        )
        percent = format_bps(round(Fraction(self.profit * BPS, self.stake)))
        rows = {
            "Equity": f"{format_usdg(self.equity)}, {outcome} ({percent})",
            "Holds": ", ".join([format_usdg(self.cash), *map(str, self.stocks)]),
        }
        if self.floor is not None and self.room is not None:
            room = f"{format_usdg(abs(self.room))} {'UNDER' if self.room < 0 else 'above'} it"
            rows["Floor"] = f"{format_usdg(self.floor)}; equity is {room}"
        return rows


def read_amounts(node: Node, holder: AddressLike, tokens: list[Address]) -> dict[Address, int]:
    """Each token's balance, in raw units. One that cannot be read counts as 0."""
    amounts, _ = try_all(node, [TokenContract(node, each).balance_of(holder) for each in tokens])
    return {token: amount or 0 for token, amount in zip(tokens, amounts, strict=True)}


def price_holdings(
    node: Node, amounts: Mapping[Address, int], feeds: Mapping[Address, Address]
) -> dict[Address, Holding]:
    """Amounts of stock with their feeds' answers, by token. A failing feed gives the price 0."""
    tokens = [token for token in amounts if token in feeds]
    calls: list[Call[Any]] = [FeedContract(node, feeds[t]).latest_round_data() for t in tokens]
    calls += (TokenContract(node, token).oracle_paused() for token in tokens)
    replies = results_of(try_all, node, calls)

    holdings = {token: Holding(amount, 0, 0) for token, amount in amounts.items()}
    for token, latest, paused in zip(tokens, replies, replies[len(tokens) :], strict=False):
        if latest is not None:
            _, answer, _, updated_at, _ = latest
            holdings[token] = Holding(amounts[token], max(answer, 0), updated_at, bool(paused))
    return holdings


def held_stocks(
    node: Node, holder: AddressLike, names: Mapping[Address, str], feeds: Mapping[Address, Address]
) -> tuple[HeldStock, ...]:
    """Those of the tokens in `names` of which an address holds any, each at its feed's price."""
    held = {t: amount for t, amount in read_amounts(node, holder, list(names)).items() if amount}
    return tuple(
        HeldStock(names[token], token, each.amount, each.value, each.is_priced)
        for token, each in price_holdings(node, held, feeds).items()
    )
