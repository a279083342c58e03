"""Putting a Desk on a network."""

from collections.abc import Callable, Sequence
from typing import cast

from attrs import evolve

from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.examiner import Examiner
from vettorix.chain.contracts.forward_desk import deploy_forward_exams
from vettorix.chain.contracts.inspection import check_network
from vettorix.chain.contracts.succession import choose_successor
from vettorix.chain.node import Node
from vettorix.chain.tx.signer import Signer, require_signer
from vettorix.errors import ChainError, InputError
from vettorix.infra.network import Network
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.protocol.symbols import require_known, require_symbols
from vettorix.protocol.terms import BENCHMARK_SYMBOL, DEFAULT_TERMS, MAX_LISTINGS, GuardTerms, Terms


def deploy_desk(
    network: Network,
    node: Node,
    deployer: Signer | None = None,
    *,
    firm: AddressLike | None = None,
    grader: AddressLike | None = None,
    factory: AddressLike | None = None,
    symbols: Sequence[str] = (),
    terms: Terms = DEFAULT_TERMS,
    name: str = "desk",
    on_step: Callable[[str], None] = lambda _: None,
) -> Network:
    """Deploy a Desk that is ready for exams, and return the network with the Desk in it.

    Called again with the same arguments, it goes on from where it stopped.

    Args:
        network: The chain's USDG, Uniswap, feeds and tokens. They are checked first.
        node: The connection.
        deployer: The key that deploys it. By default the firm, which must then be a key.
        firm: Who will own it, such as a Safe. By default, the deployer. Any other is offered the
            role in the last step, and the deployer stays the firm until it calls `accept_firm`.
            So deposit nothing before that.
        grader: A key to grade. By default an Examiner is deployed.
        factory: A vault factory. By default a new one is deployed.
        symbols: What to list. By default, all of the network's but SPY.
        terms: Its terms, which can never change.
        name: Give another to deploy a second Desk with the same arguments.
        on_step: Called with a line of text after each step.

    Raises:
        ChainError: The chain is not as the network says. Nothing was sent.
        InputError: A symbol is not the network's, or there are over 16. Or the firm is the zero
            address, or the deployer would hand the Desk over and still be its grader.
    """
    key = cast("Signer", firm if deployer is None else deployer)
    require_signer(key, "deployer")
    successor = choose_successor(key, firm, grader)
    listed = choose_symbols(network, symbols)
    grader = None if grader is None else to_address(grader, "grader")
    factory = None if factory is None else to_address(factory, "factory")
    stocks = {symbol: network.symbols[symbol] for symbol in listed}
    claims = evolve(network, symbols=stocks, writ_factory=factory, desk=None)
    if wrong := [f"{f.subject}: {f.detail}" for f in check_network(claims, node) if not f.ok]:
        heading = f"Nothing was deployed, because {network.name} is not as its file says:"
        raise ChainError("\n  - ".join([heading, *wrong]))

    choices = name, claims.usdg, stocks, grader, factory, terms.to_dict()
    plan = to_hex(keccak256(repr((*choices, successor) if successor else choices).encode()))
    if not factory:
        codehashes = {keccak256(node.code(stock.token)) for stock in stocks.values()}
        if len(codehashes) != 1:
            raise ChainError(
                "The stock tokens do not all have the same code, so at least one is not genuine. "
                "Check their addresses in the network file."
            )
        with node.once(f"{plan} factory"):
            uniswap, usdg = network.uniswap_v3_factory, network.usdg
            factory = WritFactoryContract.deploy(node, key, uniswap, usdg, *codehashes).address
        on_step(f"Vault factory at {factory}")
    with node.once(f"{plan} desk"):
        first = evolve(terms, guard=GuardTerms(), forward=None)
        desk = Desk.deploy(node, key, grader=grader or key, factory=factory, terms=first)
    on_step(f"Desk at {desk.address}")
    if terms.guard and terms.guard != first.guard:
        with node.once(f"{plan} guard terms"):
            desk.set_guard_terms(terms.guard)
    if terms.forward:
        with node.once(f"{plan} forward exams"):
            forward = deploy_forward_exams(desk, terms)
        with node.once(f"{plan} name forward exams"):
            desk.contract.set_forward_exams(forward).send(key)
        on_step(f"Forward exams at {forward.address}")
    if not grader:
        with node.once(f"{plan} examiner"):
            examiner = Examiner.deploy(desk)
        with node.once(f"{plan} grader"):
            desk.set_grader(examiner)
        on_step(f"Examiner at {examiner.address}")
    for symbol, stock in stocks.items():
        with node.once(f"{plan} list {symbol}"):
            # The pools were checked above.
            desk.set_allow(
                symbol, feed=stock.feed, token=stock.token, fee=stock.fee, trust_pool=True
            )
        on_step(f"Listed {symbol}")
    if successor:
        with node.once(f"{plan} offer"):
            desk.offer_firm(successor)
        on_step(f"Offered the firm's role to {successor}")
    return evolve(network, desk=desk.address, writ_factory=desk.factory())


def choose_symbols(network: Network, symbols: Sequence[str]) -> tuple[str, ...]:
    """The symbols to list: those given, or all of a network's but the benchmark."""
    chosen = require_symbols(symbols or [s for s in network.symbols if s != BENCHMARK_SYMBOL])
    require_known(chosen, network.name, network.symbols)
    if not 1 <= len(chosen) <= MAX_LISTINGS:
        raise InputError(f"A Desk lists 1 to {MAX_LISTINGS} symbols, not {len(chosen)}.")
    return tuple(chosen)
