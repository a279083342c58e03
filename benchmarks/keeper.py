"""A keeper's start and its idle poll, among 1,000 old exams and among 10,000, on anvil.

It fails unless time and memory grow no faster than the exams, and an idle poll does not grow.
"""

import os
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any

from attrs import astuple, frozen

from scripts.anvil import anvil
from vettorix import Desk, Rounds, Rules
from vettorix.chain import Node
from vettorix.chain.abi.contract import Transaction
from vettorix.chain.rpc.provider import RpcProvider
from vettorix.protocol.hashing import to_hex
from vettorix.roles import Keeper
from vettorix.sandbox.anvil import AnvilSandbox
from vettorix.sandbox.keys import key_of

OLD_RULES = Rules(
    universe=["NVDA"], when="drop", entry_pct=1, take_profit_pct=1, stop_pct=1, size_pct=50
)
SIZES = 1_000, 10_000
NOISE = 1.5
_A_BLOCK = 40


@frozen
class Figures:
    """Seconds, and bytes at the peak."""

    start: float
    memory: float
    idle: float


def add_old_exams(world: AnvilSandbox, desk: Desk, count: int) -> None:
    """Equal parts failed, passed but never funded, never revealed, and never drawn."""
    contract, grader, rules = desk.contract, key_of("grader"), OLD_RULES.canonical.encode()
    first = desk.exam_count() + 1
    for start in range(first, first + count, _A_BLOCK):
        ids = range(start, min(start + _A_BLOCK, first + count))
        _in_one_block(world, (contract.commit(OLD_RULES.hash, grader, grader) for _ in ids))
        world.mine()
        steps: list[Transaction[Any]] = [contract.draw(n) for n in ids if n % 4 < 3]
        steps += (contract.reveal(n, rules) for n in ids if n % 4 < 2)
        steps += (contract.grade(n, 0, n % 4 == 1, OLD_RULES.hash) for n in ids if n % 4 < 2)
        _in_one_block(world, steps)
    world.travel_to(world.now + 7 * 86_400)


def _in_one_block(world: AnvilSandbox, transactions: Iterable[Transaction[Any]]) -> None:
    sender, rpc = key_of("grader").address, world.node.web3.provider
    assert isinstance(rpc, RpcProvider)
    nonce = world.node.web3.eth.get_transaction_count(sender)
    rpc.ask_together([("anvil_impersonateAccount", [sender])])
    rpc.ask_together([("evm_setAutomine", [False])])
    common = {"from": sender, "gas": hex(300_000)}
    rpc.ask_together(
        [
            ("eth_sendTransaction", [common | {"to": to, "data": data, "nonce": hex(number)}])
            for number, each in enumerate(transactions, nonce)
            for to, data in [(each.contract.address, to_hex(each.data))]
        ]
    )
    world.mine(1)
    rpc.ask_together([("evm_setAutomine", [True])])


def measure(world: AnvilSandbox) -> Figures:
    """Medians of five starts and of twenty idle polls, each after a new block."""

    def start() -> Keeper:
        node = Node.of(world.network)
        keeper = Keeper(Desk(node, str(world.network.desk), key_of("grader")))
        if keeper.poll():
            raise SystemExit("An old exam had a job left, so this measures something else.")
        return keeper

    starts = [_seconds(start) for _ in range(5)]
    tracemalloc.start()
    keeper, peak = start(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    polls = []
    for _ in range(20):
        world.mine(1)
        polls.append(_seconds(keeper.poll))
    return Figures(statistics.median(starts), peak, statistics.median(polls))


def _seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def main() -> None:
    """Measure both sizes on one chain, and print their ratios."""
    with anvil() as url, tempfile.TemporaryDirectory() as home:
        os.environ["VETTORIX_HOME"] = home
        rounds = Rounds.simulated(symbols=OLD_RULES.universe, until="2026-11-30")
        world = AnvilSandbox.up(url, rounds, start="2026-10-27T12:00Z", examiner=False)
        desk, figures = Desk.connect(world.network, node=world.node), []
        for size in SIZES:
            add_old_exams(world, desk, size - desk.exam_count())
            figures.append(found := measure(world))
            print(
                f"{size:6,} exams: start {found.start:.2f} s, peak {found.memory / 2**20:.1f} MiB, "
                f"idle poll {found.idle * 1_000:.0f} ms"
            )
    start, memory, idle = (b / a for a, b in zip(*map(astuple, figures), strict=True))
    print(f"Ratios: start {start:.1f}, memory {memory:.1f}, idle poll {idle:.2f}")
    if max(start, memory) > NOISE * SIZES[1] / SIZES[0] or idle > NOISE:
        raise SystemExit("A ratio misses its target.")


if __name__ == "__main__":
    main()
