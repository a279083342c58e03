"""Many reads in one request, with the time of the block that answered them."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, TypeVar

from vettorix.chain.abi.contract import Call
from vettorix.chain.abi.reverts import decode_revert
from vettorix.chain.bindings.multicall import Multicall3Contract
from vettorix.chain.bindings.types import Call3
from vettorix.chain.node import Node
from vettorix.errors import ChainError, LaggingError, NodeError, TooLargeError
from vettorix.infra.formats import format_time

T = TypeVar("T")
R = TypeVar("R")

MAX_READS: Final = 250
MAX_SPLITS: Final = 32
"""How often `try_all` halves a batch that fails whole. Enough to find a few bad contracts."""

_EVM_FAULT: Final = re.compile(r"out ?of ?gas|invalid ?(fe)?(opcode|jump)|evm error", re.IGNORECASE)


def batch_size(node: Node) -> int:
    """How many calls `read_all` can make for the price of one."""
    return MAX_READS - 1 if node.multicall else 1


def read_all(node: Node, calls: Sequence[Call[T]]) -> tuple[list[T], int]:
    """Each call's result, and a chain time that none of them is older than. A revert raises.

    Behind a load balancer each request may reach a node at another height, so only a time that
    came in the same request says how fresh an answer is.
    """
    if node.multicall is None:
        now = node.block().timestamp
        return [each.call() for each in calls], now
    multicall = Multicall3Contract(node, node.multicall)
    results: list[T] = []
    times: list[int] = []
    while len(results) < len(calls) or not times:
        part = calls[len(results) : len(results) + batch_size(node)]
        _, (found, now) = node.multicall_size.ask_largest(
            len(part), partial(_aggregate, multicall, part)
        )
        results += found
        times.append(now)
    return results, min(times)


def read_after(node: Node, calls: Sequence[Call[T]], after: int) -> tuple[list[T], int]:
    """Read as `read_all` does, at the chain time `after` or later, or raise `LaggingError`."""
    for _ in node.tries():
        results, now = read_all(node, calls)
        if now >= after:
            return results, now
    raise LaggingError(f"Nothing was read: {node.name} is behind, at {format_time(now)}.")


def try_all(node: Node, calls: Sequence[Call[T]]) -> tuple[list[T | None], int]:
    """As `read_all`, for strangers' contracts: a call that fails or makes no sense gives None.

    One that burns all the gas, or sends too much back, spoils its batch, which is then halved.
    After `MAX_SPLITS` a spoilt batch is given up, so put the calls that matter most first.
    """
    if node.multicall is None:
        now = node.block().timestamp
        return [_or_none(each.call) for each in calls], now
    multicall, size = Multicall3Contract(node, node.multicall), batch_size(node)
    waiting = deque(calls[start : start + size] for start in range(0, len(calls), size))
    results: list[T | None] = []
    times, splits = [], 0
    while waiting:
        batch = waiting.popleft()
        can_split = len(batch) > 1 and splits < MAX_SPLITS
        try:
            found = _or_none(partial(_try_aggregate, multicall, batch))
        except NodeError:
            if not can_split:
                raise
            # If the node answers with no calls at all, the fault was the batch's.
            found, _ = None, read_all(node, [])
        if found is not None:
            results += found[0]
            times.append(found[1])
        elif can_split:
            half, splits = len(batch) // 2, splits + 1
            waiting.extendleft([batch[half:], batch[:half]])
        else:
            results += [None] * len(batch)
    return results, min(times) if times else read_all(node, [])[1]


def results_of(
    read: Callable[[Node, Sequence[Call[T]]], tuple[list[R], int]],
    node: Node,
    calls: Sequence[Call[T]],
) -> list[R]:
    """What `read_all` or its like gives, without the time. So no calls need no request."""
    return read(node, calls)[0] if calls else []


def _or_none(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except NodeError as error:
        if not (isinstance(error, TooLargeError) or _EVM_FAULT.search(str(error))):
            raise
    except ChainError:
        pass
    return None


def _try_aggregate(
    multicall: Multicall3Contract, calls: Sequence[Call[T]]
) -> tuple[list[T | None], int]:
    # The clock comes last, so that its answer shows that the gas lasted.
    clock = multicall.get_current_block_timestamp()
    batch = [Call3(each.contract.address, True, each.data) for each in calls]
    *replies, last = multicall.aggregate3(
        [*batch, Call3(multicall.address, False, clock.data)]
    ).call()
    results = [
        _or_none(partial(each.decode, reply.return_data)) if reply.success else None
        for each, reply in zip(calls, replies, strict=True)
    ]
    return results, clock.decode(last.return_data)


def _aggregate(
    multicall: Multicall3Contract, calls: Sequence[Call[T]], count: int
) -> tuple[list[T], int]:
    calls, clock = calls[:count], multicall.get_current_block_timestamp()
    # Failure is allowed only so that its reason comes back: Multicall3 would replace it.
    batch = [Call3(multicall.address, True, clock.data)]
    batch += (Call3(each.contract.address, True, each.data) for each in calls)
    replies = multicall.aggregate3(batch).call()
    for reply in replies:
        if not reply.success:
            raise decode_revert(reply.return_data)
    results = [
        each.decode(reply.return_data) for each, reply in zip(calls, replies[1:], strict=True)
    ]
    return results, clock.decode(replies[0].return_data)
