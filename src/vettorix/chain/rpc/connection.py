"""Reading a chain: typed failures, and answers that never go back in time."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Final, cast

from web3 import Web3
from web3.exceptions import BlockNotFound
from web3.types import BlockIdentifier, FilterParams, TxParams

from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.rpc.provider import RpcProvider
from vettorix.chain.rpc.records import Block, Log, parse_log, to_log
from vettorix.chain.rpc.size_limit import SizeLimit
from vettorix.chain.rpc.web3_errors import typed_errors
from vettorix.errors import LaggingError
from vettorix.infra.arguments import expect, require_int
from vettorix.infra.clock import Clock
from vettorix.infra.events import EventLogger
from vettorix.infra.network import LOCAL_CHAIN_ID, built_in_network
from vettorix.protocol.hashing import to_hex

LAG_TRIES: Final = 8
LAG_WAIT_SECONDS: Final = 0.25
STALL_SECONDS: Final = 60

# A chain that stays lower for this long is not lagging: it was reorganised or started again.
_HEIGHT_MEMORY_SECONDS: Final = 300

_events = EventLogger(__name__)


class _Pin(threading.local):
    number: int | None = None


class Connection:
    """The reading half of `Node`, which needs no key.

    Behind a load balancer each request may reach a node at another height. So, if it is to
    `remember`, then once it has sent or pinned anything it names a block in each read, which a node
    that is behind must refuse.
    """

    def __init__(self, web3: Web3, name: str, clock: Clock, *, remember: bool | None) -> None:
        self.web3 = web3
        self.name = name
        self.clock = clock
        self._told_to_remember = remember
        self._height, self._height_at = 0, 0.0
        self._moved, self._warned_at = (-1, 0.0), -1
        self._pin = _Pin()
        self._log_range = SizeLimit()
        self.multicall_size = SizeLimit()
        """How many reads the node takes in one call of Multicall3."""

    @cached_property
    def chain_id(self) -> int:
        """The chain's id."""
        with typed_errors(self.name, "its chain id"):
            return self.web3.eth.chain_id

    @cached_property
    def _remember(self) -> bool:
        if self._told_to_remember is None:
            return built_in_network(self.chain_id) is not None
        return self._told_to_remember

    def block(self, number: int | None = None) -> Block:
        """Read the block with `number`, by default the latest.

        Raises:
            LaggingError: The node has not reached it.
        """
        number = None if number is None else require_int(number, "The block number", least=0)
        with typed_errors(self.name, "the latest block" if number is None else f"block {number}"):
            for _ in self.tries():
                with suppress(BlockNotFound):
                    found = self.web3.eth.get_block("latest" if number is None else number)
                    if number is not None or not self._is_behind(found["number"]):
                        fee = found.get("baseFeePerGas", 0)
                        return Block(found["number"], bytes(found["hash"]), found["timestamp"], fee)
                self._prefer_another_endpoint()
            raise LaggingError(f"it has not reached block {number or self._height}")

    def block_up_to(self, number: int) -> Block:
        """Read the block with `number` or, on a chain that skips numbers, the last before it.

        :meta private:
        """
        return self.block(number)

    def gas_prices(self, block: Block) -> tuple[int, int]:
        """The most that a transaction after `block` offers for gas, and its tip, in wei.

        :meta private:
        """
        with typed_errors(self.name, "the price of gas"):
            tip = self.web3.eth.max_priority_fee
        return 2 * block.base_fee + tip, tip

    @contextmanager
    def pinned(self) -> Iterator[Block]:
        """Make this thread's reads within the `with` block agree, by taking them at one block.

        It yields that block, which is the latest. Keep it short, since some nodes hold only ten
        seconds of state. A send moves the pin on.
        """
        block, before = self._fresh_block(), self._pin.number
        self._pin.number = block.number
        self.reached(block.number)
        try:
            yield block
        finally:
            self._pin.number = None if before is None else self._pin.number

    def reached(self, number: int) -> None:
        """Record that the chain has a block, so that nothing older passes for the latest.

        :meta private:
        """
        if self._remember and not self._is_behind(number):
            self._height, self._height_at = number, self.clock.monotonic()
        if self._pin.number is not None:
            self._pin.number = max(self._pin.number, number)

    def call(
        self,
        to: Address | None,
        data: bytes,
        *,
        sender: Address | None = None,
        block: int | None = None,
    ) -> bytes:
        """Run a call without sending it, and return what it returns.

        Args:
            to: The contract, or None for a deployment.
            data: The calldata.
            sender: Who to make it as.
            block: The number of the block to make it at. By default, the latest.

        Raises:
            ContractError: It reverted.
        """
        at = self.present() if block is None else block
        with typed_errors(self.name, "a call"):
            # With CCIP reads on, any contract could make this process fetch a URL of its choice.
            return bytes(self.web3.eth.call(message(to, data, sender), at, ccip_read_enabled=False))

    def code(self, address: AddressLike) -> bytes:
        """Read the code at `address`, which is empty if nothing is deployed there."""
        address, at = to_address(address), self.present()
        with typed_errors(self.name, "code"):
            return bytes(self.web3.eth.get_code(address, at))

    def balance(self, address: AddressLike) -> int:
        """Read the ether of `address`, in wei."""
        address, at = to_address(address), self.present()
        with typed_errors(self.name, "a balance"):
            return self.web3.eth.get_balance(address, at)

    def logs(
        self,
        address: AddressLike | None,
        topics: Sequence[bytes | None],
        first: int,
        last: int | None = None,
    ) -> tuple[Log, ...]:
        """Read logs, in as many requests as the node's limits need.

        Args:
            address: The contract that emitted them, or None for any.
            topics: What each topic must be, with None for anything.
            first: The number of the first block.
            last: The number of the last. By default, the latest.
        """
        ranges = self.log_ranges(address, topics, first, last)
        return tuple(log for _, logs in ranges for log in logs)

    def log_ranges(
        self,
        address: AddressLike | None,
        topics: Sequence[bytes | None],
        first: int,
        last: int | None = None,
    ) -> Iterator[tuple[int, tuple[Log, ...]]]:
        """Read logs a range of blocks at a time, so that a long scan can be resumed.

        `address`, `topics`, `first` and `last` are as in `logs`. It yields each range's last block
        and its logs. Ranges are as wide as the node takes.
        """
        expect(Sequence, topics=topics)
        for topic in topics:
            expect(bytes | None, topic=topic)
        first = require_int(first, "The first block", least=0)
        head = self._pin.number or self.block().number
        last = head if last is None else min(require_int(last, "The last block"), head)
        query: dict[str, object] = {"topics": [topic and to_hex(topic) for topic in topics]}
        query |= {} if address is None else {"address": to_address(address)}
        while first <= last:
            end, logs = self._first_logs(query, first, last)
            yield end, logs
            first = end + 1

    def logs_on(
        self, fork: Block, address: Address, first: int, last: int
    ) -> tuple[int, tuple[Log, ...]]:
        """Read one range of `log_ranges`, from a node that has the block `fork`.

        Raises:
            OtherForkError: The node has another block at that height.

        :meta private:
        """
        return self._first_logs({"address": address, "topics": []}, first, last, fork)

    def present(self) -> BlockIdentifier:
        """The block that a read of the present names.

        :meta private:
        """
        if self._pin.number is not None:
            return self._pin.number
        return self.block().number if self._height else "latest"

    def tries(self) -> Iterator[int]:
        """Count the chances that a lagging node gets, with a wait between them.

        :meta private:
        """
        for count in range(LAG_TRIES):
            if count:
                self.clock.sleep(LAG_WAIT_SECONDS)
            yield count

    def _first_logs(
        self, query: dict[str, object], first: int, last: int, fork: Block | None = None
    ) -> tuple[int, tuple[Log, ...]]:
        """The logs of as many blocks from `first` as the node takes, after the last of those."""
        what = f"the logs of blocks {first} to {last}"
        if isinstance(provider := self.web3.provider, RpcProvider):
            with typed_errors(self.name, what):
                end, found = next(provider.log_parts(query, first, last, fork))
                return end, tuple(map(parse_log, found))

        def ask(size: int) -> tuple[Log, ...]:
            asked = cast("FilterParams", query | {"fromBlock": first, "toBlock": first + size - 1})
            with typed_errors(self.name, what):
                return tuple(map(to_log, self.web3.eth.get_logs(asked)))

        size, logs = self._log_range.ask_largest(last - first + 1, ask)
        return first + size - 1, logs

    def _fresh_block(self) -> Block:
        """The latest, from another endpoint if this one has stopped."""
        block, now = self.block(), self.clock.monotonic()
        if block.number > self._moved[0]:
            self._moved = block.number, now
        is_real = self._remember and self.chain_id != LOCAL_CHAIN_ID
        age = max(now - self._moved[1], time.time() - block.timestamp if is_real else 0)
        if age < STALL_SECONDS:
            return block
        if self._prefer_another_endpoint() and (other := self.block()).number > block.number:
            _events.log(logging.WARNING, "endpoint_stalled", block=block.number)
            return other
        if is_real and block.number != self._warned_at:
            self._warned_at = block.number
            _events.log(logging.WARNING, "chain_stalled", block=block.number, seconds=int(age))
        return block

    def _prefer_another_endpoint(self) -> bool:
        return isinstance(self.web3.provider, RpcProvider) and self.web3.provider.prefer_another()

    def _is_behind(self, number: int) -> bool:
        is_fresh = self.clock.monotonic() - self._height_at < _HEIGHT_MEMORY_SECONDS
        return is_fresh and number < self._height


def message(to: Address | None, data: bytes, sender: Address | None) -> TxParams:
    """A call in web3's form."""
    fields = {"to": to, "data": to_hex(data), "from": sender}
    return cast("TxParams", {key: value for key, value in fields.items() if value})
