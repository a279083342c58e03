"""The sandbox: a chain, a Desk, feeds, tokens, pools and keys, in one line."""

import shutil
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Final, Self, cast

from attrs import frozen
from web3 import Web3

from vettorix.chain import Block, Desk, Examiner, Node
from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.errors import InputError
from vettorix.infra import FakeClock
from vettorix.infra.arguments import expect, require_int
from vettorix.infra.formats import format_time
from vettorix.infra.network import LOCAL_CHAIN_ID, Network, SandboxInfo, Stock, pool_fee
from vettorix.protocol.amounts import Amount, to_units
from vettorix.protocol.calendar import Moment, to_timestamp, utc_day
from vettorix.protocol.hashing import keccak256
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.protocol.units import CASH_DECIMALS
from vettorix.rounds import Rounds
from vettorix.sandbox.bindings.stock import StockStandInContract
from vettorix.sandbox.defaults import SIMULATED_AHEAD, SIMULATED_AHEAD_FORWARD, symbols_to_list
from vettorix.sandbox.keys import ROLES, key_of
from vettorix.sandbox.market import (
    deploy_pools,
    deploy_tokens,
    feed_address,
    feed_code,
    open_to_forward_exams,
)

if TYPE_CHECKING:
    from vettorix.sandbox.evm import ChainState, EmbeddedChain

BLOCKS_PER_SECOND: Final = 10

_DAY = 86_400
# Estimating gas runs a transaction a dozen times, which is slow on an EVM written in Python.
GAS_LIMIT = 16_000_000


@frozen(repr=False)
class Snapshot:
    """A copy of a sandbox's chain, for `Sandbox.revert`."""

    _state: "ChainState"


class _SandboxNode(Node):
    def block_up_to(self, number: int) -> Block:
        chain = cast("EmbeddedChain", self.web3.provider)
        return self.block(chain.mined_up_to(number))


class Sandbox:
    """An in-process chain with the real contracts deployed, for tests and trials. It needs no node.

    Its feeds play back rounds up to the chain's clock, which moves only when told to. Each symbol
    has a token and a pool that follows its feed at the real fee tier. The Desk holds a stake for
    each seat, and is graded by the `grader` key.

    The keys `firm`, `grader`, `candidate`, `agent`, `payee` and `stranger` have ether. They are
    public: never send them anything real.

    Args:
        rounds: The prices. By default a simulated market, which runs 60 days past the start,
            or with `forward` 180.
        symbols: What the Desk lists. By default, all that `rounds` has but SPY.
        start: The chain's time. By default the UTC midnight after the last session of `rounds`, or
            now if none are given.
        terms: The Desk's terms.
        seed: Varies the block hashes, and so the draws.
        forward: Open the Desk to forward exams. An Examiner is locked in as its grader, it gets as
            many places as seats, each with a stake, and the candidate gets as many entry fees.

    Raises:
        InputError: A symbol has no rounds, or there are over 16.

    Example:
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-26T12:00:00Z")
        >>> before = world.snapshot()
        >>> world.advance(3_600)
        >>> world.revert(before)
        >>> world.now.hour, world.desk.treasury()
        (12, 10000000)
    """

    def __init__(
        self,
        rounds: Rounds | None = None,
        *,
        symbols: Iterable[str] | None = None,
        start: Moment | None = None,
        terms: Terms = DEFAULT_TERMS,
        seed: int = 1,
        forward: bool = False,
    ) -> None:
        # Imported here because py-evm is slow to load, and a sandbox on anvil does not need it.
        from vettorix.sandbox.evm import EmbeddedChain

        expect(Rounds | None, rounds=rounds)
        expect(Terms, terms=terms)
        seed = require_int(seed, "seed")
        if rounds is None:
            start = to_timestamp(int(time.time()) if start is None else start)
            ahead = SIMULATED_AHEAD_FORWARD if forward else SIMULATED_AHEAD
            rounds = Rounds.simulated(until=utc_day(start) + ahead)
        listed = symbols_to_list(rounds, symbols)
        if start is None:
            start = (rounds.last_session(listed or None).close // _DAY + 1) * _DAY

        self.rounds = rounds
        keys = [key_of(role) for role in ROLES]
        self.firm, self.grader, self.candidate, self.agent, self.payee, self.stranger = keys
        self._chain = EmbeddedChain(
            timestamp=to_timestamp(start),
            seed=seed,
            funded=[key.address for key in keys],
            code={feed_address(symbol): feed_code(rounds.history(symbol)) for symbol in listed},
        )
        web3 = Web3(self._chain, middleware=[])
        # Every sandbox has the same addresses, so a runner's journal must not outlive this one.
        folder = Path(tempfile.gettempdir(), f"vettorix-{uuid.uuid4()}")
        weakref.finalize(self._chain, shutil.rmtree, folder, ignore_errors=True)
        self.node: Node = _SandboxNode(
            web3,
            name="the sandbox",
            folder=folder,
            gas_limit=GAS_LIMIT,
            playback=rounds,
            clock=FakeClock(),
        )

        usdg, stocks = deploy_tokens(self.node, self.firm, listed)
        self.usdg = usdg
        """USDG, with its issuer's powers open to any key: `mint`, `set_frozen`, `set_paused`."""
        self.stocks = stocks
        """The stocks by symbol, likewise: `set_paused`, `set_blocked`, `update_multiplier`."""

        feeds = {symbol: feed_address(symbol) for symbol in listed}
        pools = deploy_pools(self.node, self.firm, usdg, stocks, feeds)
        codehash = keccak256(StockStandInContract.runtime_code())
        factory = WritFactoryContract.deploy(self.node, self.firm, pools, usdg, codehash)
        desk = Desk.deploy(self.node, self.firm, grader=self.grader, factory=factory, terms=terms)
        for symbol, stock in stocks.items():
            # These pools take their mean from the feed, where no trade can flush it out.
            feed, fee = feed_address(symbol), pool_fee(symbol)
            desk.set_allow(symbol, feed=feed, token=stock, fee=fee, trust_pool=True)
        self.usdg.mint(desk, terms.stake * terms.seats).send(self.firm)
        if forward:
            desk.set_grader(Examiner.deploy(desk))
            open_to_forward_exams(desk, usdg)
        self.desk = desk.using(self.candidate)
        """The Desk, with the candidate signing. `desk.using(world.firm)` signs as another."""
        self.network = Network(
            name="sandbox",
            chain_id=LOCAL_CHAIN_ID,
            rpc=(),
            usdg=usdg.address,
            uniswap_v3_factory=pools,
            symbols={s: Stock(feeds[s], stocks[s].address, pool_fee(s)) for s in listed},
            writ_factory=factory.address,
            desk=desk.address,
            sandbox=SandboxInfo(rounds.is_simulated, whole={}, derived=rounds.is_derived),
        )
        """Its addresses. It has no endpoint, so give `node` with it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Nothing needs closing: the chain is only memory."""

    @property
    def now(self) -> datetime:
        """The chain's clock."""
        return datetime.fromtimestamp(self._chain.timestamp, UTC)

    def give(self, to: AddressLike, *, ether: Amount = "0", usdg: Amount = "0") -> None:
        """Give the address `to` some `ether` for gas, or `usdg`, each written as "1.50"."""
        to = to_address(to)
        if wei := to_units(ether, 18, "ETH"):
            self._chain.credit(to, wei)
        if units := to_units(usdg, CASH_DECIMALS, "USDG"):
            self.usdg.mint(to, units).send(self.firm)

    def set_tip(self, wei: int) -> None:
        """Set the priority fee that senders are told to pay for a unit of gas.

        :meta private:
        """
        self._chain.tip = wei

    def mine(self, blocks: int = 1) -> None:
        """Let some `blocks` pass and leave the clock alone. A draw needs three after its commit."""
        if require_int(blocks, "blocks") < 1:
            raise InputError(f"Cannot mine {blocks} blocks: at least one is needed.")
        self._chain.advance(blocks=blocks, seconds=0)

    def advance(self, duration: timedelta | int) -> None:
        """Let a `duration`, or a number of seconds, pass at ten blocks a second."""
        expect(timedelta | int | float, duration=duration)
        seconds = int(duration.total_seconds()) if isinstance(duration, timedelta) else duration
        self.travel_to(self._chain.timestamp + seconds)

    def travel_to(self, moment: Moment) -> None:
        """Let time pass until `moment`, at ten blocks a second.

        Raises:
            InputError: It is in the chain's past.
        """
        target, now = to_timestamp(moment), self._chain.timestamp
        if target < now:
            raise InputError(
                f"It is already {format_time(now)} on the chain, which cannot go back to "
                f"{format_time(target)}. Use a snapshot, or an earlier start."
            )
        if target > now:
            self._chain.advance(blocks=(target - now) * BLOCKS_PER_SECOND, seconds=target - now)

    def snapshot(self) -> Snapshot:
        """Copy the chain's state, to `revert` to any number of times."""
        return Snapshot(self._chain.snapshot())

    def revert(self, snapshot: Snapshot) -> None:
        """Go back to a `snapshot` of this sandbox, clock included, and drop runners' journals."""
        expect(Snapshot, snapshot=snapshot)
        self._chain.revert(snapshot._state)
        shutil.rmtree(self.node.folder, ignore_errors=True)
