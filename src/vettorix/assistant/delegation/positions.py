"""Reading Uniswap v3 positions, and what their liquidity comes to at a price."""

from typing import Any, Final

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
from vettorix.protocol.twap import root_at
from vettorix.protocol.units import CASH_DECIMALS

PAGE_SIZE: Final = 50
"""Anyone can give an account a position, so there may be any number."""


@frozen
class PoolToken:
    """A position's token. Only the network names one: what a token calls itself is not trusted."""

    address: Address
    symbol: str | None
    decimals: int | None

    def format(self, units: int) -> str:
        """Write an amount of it."""
        if self.decimals is None:
            return f"{units} raw units of {self.address}"
        return f"{format_units(units, self.decimals)} {self.symbol}"


@frozen(kw_only=True)
class LiquidityPosition:
    """A position, at one block. Pairs are in the order of `assets`, and in raw units."""

    id: int
    owner: Address
    assets: tuple[PoolToken, PoolToken]
    fee: int
    """In millionths."""
    ticks: tuple[int, int]
    liquidity: int
    owed: tuple[int, int]
    """Not yet collected. Fees since the position last changed are not in it."""
    root_price: int = field(repr=False)
    """The pool's `sqrtPriceX96`."""

    @property
    def amounts(self) -> tuple[int, int]:
        """What all of its liquidity comes to now."""
        return self.amounts_of(self.liquidity, self.root_price)

    @property
    def in_range(self) -> bool:
        """Whether the pool's price is between its ticks."""
        return root_at(self.ticks[0]) <= self.root_price < root_at(self.ticks[1])

    def amounts_of(self, liquidity: int, root_price: int) -> tuple[int, int]:
        """What some of its liquidity would come to at a price, rounded down as the pool does."""
        low, high = map(root_at, self.ticks)
        root = min(max(root_price, low), high)
        return (liquidity << 96) * (high - root) // high // root, liquidity * (root - low) >> 96

    def is_defended(self, liquidity_before: int) -> bool:
        """Whether this reading shows less liquidity than before, and nothing left owed."""
        return self.liquidity < liquidity_before and not any(self.owed)

    def format(self, amounts: tuple[int, int]) -> str:
        """Write an amount of each of its tokens."""
        return " and ".join(map(PoolToken.format, self.assets, amounts))

    def to_dict(self) -> dict[str, Any]:
        """Its JSON form."""
        return {
            "id": str(self.id),
            "owner": self.owner,
            "fee": self.fee,
            "tickLower": self.ticks[0],
            "tickUpper": self.ticks[1],
            "inRange": self.in_range,
            "liquidity": str(self.liquidity),
            "tokens": [
                {
                    "address": asset.address,
                    "symbol": asset.symbol,
                    "decimals": asset.decimals,
                    "amount": str(amount),
                    "owed": str(owed),
                }
                for asset, amount, owed in zip(self.assets, self.amounts, self.owed, strict=True)
            ],
        }

    def __str__(self) -> str:
        held = f"{self.format(self.amounts)}, {'in' if self.in_range else 'out of'} range"
        owed = f"; owed {self.format(self.owed)}" if any(self.owed) else ""
        return f"Position {self.id}: {held if self.liquidity else 'closed'}{owed}"


@frozen
class LiquidityPositions:
    """A page of an owner's positions, and how many it has in all."""

    owner: Address
    total: int
    positions: tuple[LiquidityPosition, ...]

    def to_dict(self) -> dict[str, Any]:
        """Its JSON form."""
        rows = [each.to_dict() for each in self.positions]
        return {"owner": self.owner, "total": self.total, "positions": rows}

    def __str__(self) -> str:
        count = f"{self.total or 'no'} Uniswap v3 position{'s' * (self.total != 1)}"
        shown = f", with {len(self.positions)} shown" * (len(self.positions) < self.total)
        return "\n".join([f"{self.owner} has {count}{shown}.", *map(str, self.positions)])


def read_positions(node: Node, network: Network, owner: Address, skip: int) -> LiquidityPositions:
    """Up to a page of an owner's positions, after the first `skip`."""
    skip = require_int(skip, "The number to skip", least=0)
    with node.pinned():
        manager = position_manager(node, network)
        total = manager.balance_of(owner).call()
        places = range(skip, min(skip + PAGE_SIZE, total))
        found = _priced(node, network, owner, _read_records(node, manager, owner, places))
    return LiquidityPositions(owner, total, found)


def read_open_ids(node: Node, network: Network, owner: Address) -> tuple[int, ...]:
    """The ids of all the positions that an account owns and that hold liquidity, in order."""
    found: list[int] = []
    with node.pinned():
        manager = position_manager(node, network)
        places = range(manager.balance_of(owner).call())
        for skip in places[::PAGE_SIZE]:
            records = _read_records(node, manager, owner, places[skip : skip + PAGE_SIZE])
            found += (position_id for position_id, each in records.items() if each.liquidity)
    return tuple(sorted(found))


def read_position(node: Node, network: Network, position_id: int) -> LiquidityPosition:
    """One position, whoever owns it."""
    position_id = require_int(position_id, "The position", least=1, most=MAX_POSITION)
    with node.pinned():
        manager = position_manager(node, network)
        try:
            record = manager.positions(position_id).call()
        except Error:
            raise InputError(f"There is no Uniswap v3 position {position_id}.") from None
        owner = manager.owner_of(position_id).call()
        return _priced(node, network, owner, {position_id: record})[0]


def _read_records(
    node: Node, manager: PositionManagerContract, owner: Address, places: range
) -> dict[int, PositionRecord]:
    ids, _ = read_all(node, [manager.token_of_owner_by_index(owner, at) for at in places])
    records, _ = read_all(node, [manager.positions(each) for each in ids])
    return dict(zip(ids, records, strict=True))


def _priced(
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
            ticks=(each.tick_lower, each.tick_upper),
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
