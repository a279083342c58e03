"""Checking a network file, and a Desk, against the chain. Nothing is sent."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from attrs import frozen

from vettorix.chain.abi.address import ZERO_ADDRESS, to_address
from vettorix.chain.bindings.errors import CalendarTooShort
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.contracts import desk_check
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.examiner import Examiner
from vettorix.chain.contracts.feeds import feed_fault
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.pools import find_pool, history_fault, spot_price
from vettorix.chain.contracts.token import Token
from vettorix.chain.node import Node
from vettorix.chain.rpc.provider import RpcProvider
from vettorix.errors import ChainError, ContractError, NodeError
from vettorix.infra.arguments import expect
from vettorix.infra.formats import format_count, format_price, format_time, format_usdg
from vettorix.infra.network import Network
from vettorix.protocol.calendar import utc_day
from vettorix.protocol.units import PRICE_DECIMALS

# A holiday weekend silences a feed for up to four days.
_MAX_SILENCE = 5 * 86_400
# ERC-165's `supportsInterface`, with ERC-721's id.
_SUPPORTS_ERC_721 = bytes.fromhex("01ffc9a7" + "80ac58cd".ljust(64, "0"))


@frozen
class Finding:
    """One thing that a network file or a Desk claims, and what the chain says of it."""

    subject: str
    ok: bool
    detail: str

    def __str__(self) -> str:
        return f"{'ok' if self.ok else 'WRONG':5} {self.subject:14} {self.detail}"


class _WrongError(ChainError):
    """A claim does not hold."""


def check_network(network: Network, node: Node) -> Iterator[Finding]:
    """Check each address. A node that fails raises: that says nothing about the file."""
    now = node.block().timestamp
    yield Finding("chain", True, f"id {node.chain_id}, at {format_time(now)}")
    yield from _run(_checks(network, node, now))
    if network.desk:
        desk = Desk(node, network.desk)
        yield from check_desk(desk, network)
        yield from check_calendar(desk)


def check_desk(desk: Desk, network: Network) -> list[Finding]:
    """Check that `desk` has genuine code and factory, and `network`'s feeds, tokens and pools.

    On a chain that the library has built in, those addresses are used in place of `network`'s. A
    failed check is a `Finding` that is not `ok`, and no error.
    """
    expect(Desk, desk=desk)
    expect(Network, network=network)
    own = desk_check.reference_network(network, desk.node.chain_id)
    checks: dict[str, Callable[[], str]] = {
        "Desk's code": partial(desk_check.check_code, desk),
        "Desk's factory": partial(desk_check.check_factory, desk, own),
        "Desk's stocks": partial(desk_check.check_listings, desk, own),
    }
    return list(_run(checks))


def check_calendar(desk: Desk) -> list[Finding]:
    """Compare the days that its Examiner can still use with this library's calendar."""

    def check() -> str:
        if not (examiner := Examiner.of(desk)):
            return "there is none, since no Examiner grades"
        today, table = utc_day(desk.node.block().timestamp), examiner.table()
        if odd := table.disagreements_ahead(today, desk.terms.pool_days):
            raise _WrongError(f"it differs on {format_count(len(odd), 'day')}. {odd[0]}")
        return f"the same as this library's, to {table.last_day}"

    return list(_run({"calendar": check}))


def grading_faults(desk: Desk) -> list[str]:
    """What would keep a Desk's Examiner from grading, for good once it is locked."""
    if not (examiner := Examiner.of(desk)):
        return []
    gap = examiner.gap(utc_day(desk.node.block().timestamp), desk.terms.pool_days)
    feeds = {
        each.symbol: feed_fault(FeedContract(desk.node, each.feed)) for each in desk.listings()
    }
    return [*filter(None, [gap]), *(f"The feed of {s} {f}." for s, f in feeds.items() if f)]


def entry_obstacles(desk: Desk) -> list[str]:
    """What would keep the free places of a Desk with forward exams from being entered, and why."""
    found, listed = [], [each.symbol for each in desk.listings() if each.allowed]
    if not desk.guards_trades():
        found.append("Its factory's vaults have no guard, so only a new Desk can take an entry.")
    match bool(Examiner.of(desk)), desk.grader_locked():
        case False, True:
            found.append("A key is locked in as its grader, so only a new Desk can take an entry.")
        case False, False:
            found.append(
                "An Examiner must be locked in: run `vettorix desk set-grader examiner`, then "
                "`vettorix desk lock-grader`."
            )
        case True, False:
            found.append("The Examiner must be locked in: run `vettorix desk lock-grader`.")
    if not listed:
        found.append("No symbol is offered: run `vettorix desk allow SYMBOL`.")
    if not found:
        try:
            desk.forward_offer(listed[:1])
        except CalendarTooShort:
            found.append(
                "The Examiner's calendar ends before an exam and its account could: run "
                "`vettorix desk extend-calendar`."
            )
    free, stake, treasury = desk.places().free, desk.terms.stake, desk.treasury()
    if treasury < free * stake:
        lacking = format_usdg(free * stake - treasury).removesuffix(" USDG").replace(",", "")
        found.append(
            f"The treasury has a stake for {treasury // stake} of the {free} free places. For the "
            f"rest, run `vettorix desk deposit {lacking}`."
        )
    return found


def check_endpoints(node: Node) -> Iterator[Finding]:
    """Check the fallbacks too, which are otherwise first asked when they are needed."""
    provider = node.web3.provider
    for host, fault in provider.check_endpoints() if isinstance(provider, RpcProvider) else ():
        yield Finding(f"endpoint {host}", not fault, str(fault or "it is on this chain"))


def _run(checks: dict[str, Callable[[], str]]) -> Iterator[Finding]:
    for subject, check in checks.items():
        try:
            yield Finding(subject, True, check())
        except NodeError:
            raise
        except ChainError as error:
            yield Finding(subject, False, str(error))


def _checks(network: Network, node: Node, now: int) -> dict[str, Callable[[], str]]:
    checks: dict[str, Callable[[], str]] = {"USDG": partial(_token, node, network.usdg, "USDG", 6)}
    if network.multicall:
        checks["Multicall3"] = lambda: f"answers, at {format_time(read_all(node, [])[1])}"
    if network.writ_factory:
        checks["vault factory"] = partial(_factory, node, network, network.writ_factory)
    if network.desk:
        checks["Desk"] = partial(_desk, node, network, network.desk)
    if network.identity_registry:
        checks["registry"] = partial(_registry, node, network.identity_registry)
    if network.weth:
        checks["WETH"] = lambda: _named(node, str(network.weth), "WETH", 18).address
    if network.eth_feed:
        checks["ether feed"] = partial(_feed, node, network.eth_feed, now)
    if network.usdg_feed:
        checks["USDG feed"] = partial(_dollar_feed, node, network.usdg_feed, now)
    for symbol, stock in network.symbols.items():
        checks[f"{symbol} feed"] = partial(_feed, node, stock.feed, now)
        checks[f"{symbol} token"] = partial(_token, node, stock.token, symbol, 18)
        checks[f"{symbol} pool"] = partial(_pool, node, network, symbol)
    return checks


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise _WrongError(otherwise)


def _named(node: Node, address: str, symbol: str, decimals: int) -> Token:
    token = Token(node, address)
    _require(token.symbol == symbol, f"it calls itself {token.symbol!r}")
    _require(token.decimals == decimals, f"it has {token.decimals} decimals, not {decimals}")
    return token


def _token(node: Node, address: str, symbol: str, decimals: int) -> str:
    token = _named(node, address, symbol, decimals)
    _require(not token.contract.paused().call(), "it is paused")
    return token.address


def _feed(node: Node, address: str, now: int) -> str:
    feed = FeedContract(node, address)
    _require(not (fault := feed_fault(feed)), f"it {fault}")
    _, answer, _, at, _ = feed.latest_round_data().call()
    _require(answer > 0, "it has no price")
    _require(now - at < _MAX_SILENCE, f"it has been silent since {format_time(at)}")
    return f"{format_price(answer)} at {format_time(at)}"


def _dollar_feed(node: Node, address: str, now: int) -> str:
    detail, dollar = _feed(node, address, now), 10**PRICE_DECIMALS
    answer = FeedContract(node, address).latest_round_data().call()[1]
    is_near = abs(answer - dollar) * 10 < dollar
    _require(is_near, f"its price, {format_price(answer)}, is 10% off a dollar")
    return detail


def _registry(node: Node, address: str) -> str:
    registry, answer = to_address(address), b""
    with suppress(ContractError):
        answer = node.call(registry, _SUPPORTS_ERC_721)
    _require(int.from_bytes(answer) == 1, "it is not an ERC-721, as an ERC-8004 registry must be")
    return registry


def _pool(node: Node, network: Network, symbol: str) -> str:
    stock = network.symbols[symbol]
    pool = find_pool(node, network.uniswap_v3_factory, stock.token, network.usdg, stock.fee)
    _require(pool.address != ZERO_ADDRESS, f"there is none at the fee tier {stock.fee}")
    _require(pool.liquidity().call(), "it has no liquidity at its price")
    if not network.has_stand_in_pools:
        _require(not (fault := history_fault(pool)), f"it {fault}")

    # A feed and a pool far apart mean that one of the addresses is another stock's.
    price = spot_price(pool, stock.token, network.usdg)
    answer = FeedContract(node, stock.feed).latest_round_data().call()[1]
    _require(
        abs(price - answer) * 10 < answer,
        f"its price, {format_price(price)}, is 10% or more from the feed's {format_price(answer)}",
    )
    return f"{format_price(price)} at {pool.address}"


def _factory(node: Node, network: Network, address: str) -> str:
    factory = WritFactoryContract(node, address)
    _require(factory.usdg().call() == to_address(network.usdg), "it has another USDG")
    same = factory.v3_factory().call() == to_address(network.uniswap_v3_factory)
    _require(same, "it has another Uniswap factory")
    return factory.address


def _desk(node: Node, network: Network, address: str) -> str:
    desk = Desk(node, address)
    _factory(node, network, desk.factory())
    for each in desk.listings():
        stock = network.symbols.get(each.symbol)
        known = stock and (to_address(stock.feed), to_address(stock.token), stock.fee)
        _require(known == (each.feed, each.token, each.fee), f"it lists {each.symbol} otherwise")
    return desk.address
