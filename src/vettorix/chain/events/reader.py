"""One read of the chain past a cursor: the next logs, all from one fork, or a reorganisation."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final

from attrs import frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.events.cursor import Cursor, fingerprint
from vettorix.chain.node import Node
from vettorix.chain.rpc.faults import OtherForkError
from vettorix.chain.rpc.records import Block, Log
from vettorix.errors import NodeError

CONFIRMATIONS: Final = 64
"""How many blocks a reader stays behind the latest by default, on any chain but a sandbox."""


@frozen
class Reorg:
    """Notice that blocks which a stream had read are no longer on the chain.

    Undo what you made of every event whose `log.block_number` is `first_block` or more. Those that
    are still on the chain come again, in their new places.
    """

    first_block: int
    """It is at or before the first block that was replaced."""


@frozen
class LogRange:
    """The logs from a cursor's place to the end of the block `last`, oldest first."""

    logs: tuple[Log, ...]
    last: Block
    is_latest: bool
    """Whether no later block has enough confirmations."""


def read_next(
    node: Node, emitters: Callable[[], Sequence[Address]], cursor: Cursor, confirmations: int
) -> LogRange | Cursor | None:
    """Read as many blocks past `cursor` as the node takes at once.

    Args:
        node: The chain.
        emitters: Says which contracts to read, which can change as the chain grows.
        cursor: Where the last read ended.
        confirmations: How many blocks to stay behind the latest.

    Returns:
        The range; or, after a reorganisation, the cursor to go back to; or None if nothing is new.

    Raises:
        NodeError: The node fails, is behind the cursor, or keeps changing forks.
    """
    for _ in node.tries():
        with node.pinned() as head:
            number = head.number - confirmations
            # Read before the cursor's block and again after the logs, it ties them to one fork.
            target = node.block_up_to(number) if cursor.next_block <= number < head.number else head
            if (kept := _rewind(node, cursor, head)) != cursor:
                return kept
            if min(number, target.number) < cursor.next_block:
                return None
            with suppress(OtherForkError):
                return _read_range(node, emitters(), cursor, target)
    raise NodeError(
        f"Answers from {node.name} keep coming from different forks of the chain. "
        "Try again, with more confirmations or another endpoint."
    )


def _rewind(node: Node, cursor: Cursor, head: Block) -> Cursor:
    """Go back to the newest checkpoint that is still on the chain."""

    def is_replaced(number: int, mark: str) -> bool:
        block = head if number == head.number else node.block_up_to(number)
        return fingerprint(block.hash) != mark

    # A node that lacks the newest may only be behind, unless it differs on one that it has.
    ahead = sum(number > head.number for number, _ in cursor.checkpoints)
    if 0 < ahead < len(cursor.checkpoints) and is_replaced(*cursor.checkpoints[ahead]):
        cursor = cursor.rewound(ahead + 1)
    while cursor.checkpoints and is_replaced(*cursor.checkpoints[0]):
        cursor = cursor.rewound()
    return cursor


def _read_range(node: Node, emitters: Sequence[Address], cursor: Cursor, target: Block) -> LogRange:
    """Raises `OtherForkError` unless every answer is from the fork that ends in `target`."""
    last, answers = target.number, []
    # A query each, since the public endpoint allows one contract a far wider range than several.
    for address in emitters:
        last, logs = node.logs_on(target, address, cursor.next_block, last)
        answers.append(logs)

    end = target if last == target.number else node.block(last)
    # A proxy may split a batch among nodes, so the logs' own blocks are checked as well.
    seen = {(logs[-1].block_number, logs[-1].block_hash) for logs in answers if logs}
    if any(node.block(at).hash != its for at, its in {*seen, (target.number, target.hash)}):
        raise OtherForkError
    new = [
        log
        for logs in answers
        for log in logs
        if log.block_number <= last and not cursor.has_passed(log.block_number, log.index)
    ]
    new.sort(key=lambda log: (log.block_number, log.index))
    return LogRange(tuple(new), end, is_latest=end is target)
