"""Reading Uniswap v3 positions, and what their liquidity comes to at a price."""

from typing import Final

from attrs import field, frozen

from vettorix.assistant.delegation.contracts import position_manager
from vettorix.assistant.delegation.grant import MAX_POSITION
from vettorix.chain.abi.address import Address
from vettorix.chain.abi.reverts import Error
from vettorix.chain.bindings.position_manager import PositionManagerContract
from vettorix.chain.bindings.types import PositionRecord
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.pools import find_pool
from vettorix.chain.node import Node
from vettorix.errors import InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.formats import format_units
from vettorix.infra.network import Network
from vettorix.infra.serialization import HIDDEN, INLINE, BigInt, Serializable
from vettorix.protocol.twap import root_at
from vettorix.protocol.units import CASH_DECIMALS

PAGE_SIZE: Final = 50
"""Positions are read in pages, since anyone can give an account any number of them."""


@frozen
class PoolToken:
    """A pool's token. `symbol` and `decimals` are None unless the network lists it.

    What a token calls itself is not trusted.
    """

    address: Address
    symbol: str | None
    decimals: int | None

    def format(self, units: int) -> str:
        """Write some raw `units` of it as an amount, such as `1.5 USDG`."""
        if self.decimals is None:
            return f"{units} raw units of {self.address}"
        return f"{format_units(units, self.decimals)} {self.symbol}"


@frozen
class PositionToken:
    """One of a position's two tokens, and how many raw units of it the position has."""

    token: PoolToken = field(metadata=INLINE)
    amount: BigInt
    """What the position's liquidity comes to at the pool's price."""
    owed: BigInt
    """What waits to be collected."""


@frozen(kw_only=True)
class LiquidityPosition(Serializable, properties=["in_range", "tokens"]):
    """A Uniswap v3 position at one block. Pairs are raw units, in the order of `assets`."""

    id: BigInt
    owner: Address
    assets: tuple[PoolToken, PoolToken] = field(metadata=HIDDEN)
    fee: int
    """The pool's fee in millionths: 500 is 0.05%."""
    tick_lower: int
    tick_upper: int
    liquidity: BigInt
    owed: tuple[int, int] = field(metadata=HIDDEN)
    """What waits to be collected, without the fees earned since the position last changed."""
    root_price: int = field(repr=False, metadata=HIDDEN)
    """The pool's `sqrtPriceX96`."""

    @property
    def amounts(self) -> tuple[int, int]:
        """What all of its liquidity comes to now."""
        return self.amounts_of(self.liquidity, self.root_price)

    @property
    def tokens(self) -> list[PositionToken]:
        """Each of its two tokens, with its amounts."""
        return list(map(PositionToken, self.assets, self.amounts, self.owed))

    @property
    def in_range(self) -> bool:
        """Whether the pool's price is between its ticks."""
        return root_at(self.tick_lower) <= self.root_price < root_at(self.tick_upper)

    def amounts_of(self, liquidity: int, root_price: int) -> tuple[int, int]:
        """Convert `liquidity` to token amounts at a `root_price`, rounded down as the pool does.

        :meta private:
        """
        low, high = root_at(self.tick_lower), root_at(self.tick_upper)
        root = min(max(root_price, low), high)
        return (liquidity << 96) * (high - root) // high // root, liquidity * (root - low) >> 96

    def is_defended(self, liquidity_before: int) -> bool:
        """Return whether it has less liquidity than `liquidity_before`, and nothing owed.

        :meta private:
        """
        return self.liquidity < liquidity_before and not any(self.owed)

    def format(self, amounts: tuple[int, int]) -> str:
        """Write a pair of raw `amounts` of its two tokens."""
        return " and ".join(map(PoolToken.format, self.assets, amounts))

    def __str__(self) -> str:
        held = f"{self.format(self.amounts)}, {'in' if self.in_range else 'out of'} range"
        owed = f"; owed {self.format(self.owed)}" if any(self.owed) else ""
        return f"Position {self.id}: {held if self.liquidity else 'closed'}{owed}"


@frozen
class LiquidityPositions(Serializable):
    """A page of an owner's positions, and how many it has in all."""

    owner: Address
    total: int
    positions: tuple[LiquidityPosition, ...]

    def __str__(self) -> str:
        count = f"{self.total or 'no'} Uniswap v3 position{'s' * (self.total != 1)}"
        shown = f", with {len(self.positions)} shown" * (len(self.positions) < self.total)
        return "\n".join([f"{self.owner} has {count}{shown}.", *map(str, self.positions)])


def read_positions(node: Node, network: Network, owner: Address, skip: int) -> LiquidityPositions:
    """Read up to a page of an owner's positions, after the first `skip`."""
    skip = require_int(skip, "The number to skip", least=0)
    with node.pinned():
        manager = position_manager(node, network)
        total = manager.balance_of(owner).call()
        places = range(skip, min(skip + PAGE_SIZE, total))
        found = _with_prices(node, network, owner, _read_records(node, manager, owner, places))
    return LiquidityPositions(owner, total, found)


def read_open_ids(node: Node, network: Network, owner: Address) -> tuple[int, ...]:
    """Read the ids of all of an account's positions that hold liquidity, in order."""
    found: list[int] = []
    with node.pinned():
        manager = position_manager(node, network)
        places = range(manager.balance_of(owner).call())
        for skip in places[::PAGE_SIZE]:
            records = _read_records(node, manager, owner, places[skip : skip + PAGE_SIZE])
            found += (position_id for position_id, each in records.items() if each.liquidity)
    return tuple(sorted(found))


def read_position(node: Node, network: Network, position_id: int) -> LiquidityPosition:
    """Read one position, whoever owns it."""
    position_id = require_int(position_id, "The position", least=1, most=MAX_POSITION)
    with node.pinned():
        manager = position_manager(node, network)
        try:
            record = manager.positions(position_id).call()
        except Error:
            raise InputError(
                f"There is no Uniswap v3 position {position_id}. "
                "`vettorix delegate positions` lists an account's."
            ) from None
        owner = manager.owner_of(position_id).call()
        return _with_prices(node, network, owner, {position_id: record})[0]


def _read_records(
    node: Node, manager: PositionManagerContract, owner: Address, places: range
) -> dict[int, PositionRecord]:
    ids, _ = read_all(node, [manager.token_of_owner_by_index(owner, at) for at in places])
    records, _ = read_all(node, [manager.positions(each) for each in ids])
    return dict(zip(ids, records, strict=True))


def _with_prices(
    node: Node, network: Network, owner: Address, records: dict[int, PositionRecord]
) -> tuple[LiquidityPosition, ...]:
    pools = {(each.token0, each.token1, each.fee) for each in records.values()}
    roots = {
        key: find_pool(node, network.uniswap_v3_factory, *key).slot0().call()[0] for key in pools
    }
    return tuple(
        LiquidityPosition(
            id=position_id,
            owner=owner,
            assets=(_asset(network, each.token0), _asset(network, each.token1)),
            fee=each.fee,
            tick_lower=each.tick_lower,
            tick_upper=each.tick_upper,
            liquidity=each.liquidity,
            owed=(each.tokens_owed0, each.tokens_owed1),
            root_price=roots[each.token0, each.token1, each.fee],
        )
        for position_id, each in records.items()
    )


def _asset(network: Network, address: Address) -> PoolToken:
    known = [(network.usdg, "USDG", CASH_DECIMALS), (network.weth or "", "WETH", 18)]
    known += ((stock.token, symbol, 18) for symbol, stock in network.symbols.items())
    for token, symbol, decimals in known:
        if token.lower() == address.lower():
            return PoolToken(address, symbol, decimals)
    return PoolToken(address, None, None)
