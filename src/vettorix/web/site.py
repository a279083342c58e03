"""What a site serves: an office, prices, a market and a model, under some settings."""

import logging
import secrets
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Final, Self

from attrs import evolve, field, frozen

from vettorix import lab
from vettorix.assistant import Assistant, Model, Reading, parse_english
from vettorix.assistant.delegation import store as grants
from vettorix.chain import Address, Desk
from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError, StorageError
from vettorix.infra import Network
from vettorix.infra.database import check_file
from vettorix.infra.events import EventLogger
from vettorix.infra.formats import format_time
from vettorix.infra.loops import in_background
from vettorix.market import Market, Watches
from vettorix.protocol import RoundSource, Rules, Session, Terms
from vettorix.protocol.calendar import trading_days_before, utc_day
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.protocol.symbols import require_known
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.protocol.units import Bps
from vettorix.protocol.writ import Writ
from vettorix.roles import RelayLimits
from vettorix.rounds import Rounds
from vettorix.rounds.archive import Archive
from vettorix.sandbox.anvil import AnvilSandbox
from vettorix.sandbox.choices import start_of_term, symbols_to_list
from vettorix.sandbox.keys import key_of
from vettorix.scoreboard import default_index
from vettorix.trading import Engine
from vettorix.web.desk_service import DeskService
from vettorix.web.prices import SharedFeeds
from vettorix.web.problems import STORAGE_FAULT
from vettorix.web.sandbox_process import start_sandbox_process
from vettorix.web.sandbox_service import SandboxDeskService

_HOUR: Final = 3_600
# Each term that a visitor plays uses up a week of it.
_SIMULATED_AHEAD: Final = timedelta(days=365)
_LOCAL_SECONDS, _REMOTE_SECONDS = 1, 5
_READS_MISSED: Final = 30
_STORAGE_SECONDS: Final = 5

_events = EventLogger(__name__)


@frozen(kw_only=True)
class Settings:
    """A site's limits, and whom it believes."""

    relay: RelayLimits = field(factory=RelayLimits)
    practice_per_minute: int = 30
    """For each client address."""
    proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    """Only from these is `X-Forwarded-For` believed."""
    model: Model = field(factory=Model.from_environment)
    assistant: Assistant | None = None
    mission_tokens: Mapping[str, str] = field(factory=dict, repr=False)
    """By the name of each caller of `/api/mission`. With none, missions are off."""
    bot_name: str | None = None
    """The Telegram bot that the alerts page points to."""


class Site:
    """Open one with `on_sandbox` or `on_desk`.

    Practice reads `overview`, a copy that a thread keeps fresh, so it never waits for the office.
    Opening raises `StorageError` if a file that the site would use is damaged.
    """

    def __init__(
        self,
        office: DeskService,
        prices: Rounds | SharedFeeds,
        market: Market,
        settings: Settings,
        *,
        network: Network | None = None,
        has_relay: bool = True,
    ) -> None:
        self.office, self.settings, self.has_relay = office, settings, has_relay
        self.market = market
        self.network = network
        """None on the site's own sandbox."""
        self.is_sandbox = network is None or network.sandbox is not None
        self.is_simulated = (
            prices.is_simulated
            if isinstance(prices, Rounds)
            else bool(network and network.sandbox and network.sandbox.simulated)
        )
        self.poll_seconds = _LOCAL_SECONDS if self.is_sandbox else _REMOTE_SECONDS
        """How often a page that follows an exam asks again."""
        # A public node allows few requests a second, and visitors need most of them.
        self._refresh_seconds = self.poll_seconds * (1 if self.is_sandbox else 4)
        self._prices, self._salt = prices, secrets.token_bytes()
        self.refresh()
        self._check_storage()
        self._is_storage_usable = True

    @classmethod
    @contextmanager
    def on_sandbox(
        cls,
        rounds: Rounds | None = None,
        settings: Settings | None = None,
        *,
        terms: Terms = DEFAULT_TERMS,
        pace: float = 0.5,
    ) -> Iterator[Self]:
        """Run a chain and its keeper in a child process; by default on a simulated market."""
        settings = settings or Settings()
        if rounds is None:
            start = _out_of_hours(int(time.time()), terms)
            rounds = Rounds.simulated(until=utc_day(start) + _SIMULATED_AHEAD)
        else:
            start = int(start_of_term(rounds, symbols_to_list(rounds, None), terms).timestamp())
        with start_sandbox_process(
            partial(SandboxDeskService, rounds, start, terms, settings.relay, pace)
        ) as office:
            site = cls(office, rounds, office.market, settings)
            with site._monitoring():
                yield site

    @classmethod
    @contextmanager
    def on_desk(
        cls,
        desk: Desk,
        network: Network,
        settings: Settings | None = None,
        *,
        market: Market | None = None,
    ) -> Iterator[Self]:
        """Serve a deployed Desk. Its signer, if it has one, pays for the relay."""
        settings = settings or Settings()
        if network.sandbox:
            office = DeskService(desk, settings.relay, mine=AnvilSandbox(network, desk.node).mine)
        else:
            office = DeskService(desk, settings.relay, fresh_seconds=_REMOTE_SECONDS)
        prices = SharedFeeds(desk)
        market = market or Market(evolve(network, desk=desk.address), desk.node)
        site = cls(office, prices, market, settings, network=network, has_relay=bool(desk.signer))
        with site._monitoring(), in_background(office.tend, 1):
            yield site

    def refresh(self) -> None:
        """Read the overview again."""
        self.overview, self._read_at = self.office.overview(), time.monotonic()

    @property
    def is_healthy(self) -> bool:
        """Whether the chain has answered lately, and the site's files can be used."""
        return self.fault is None

    @property
    def fault(self) -> str | None:
        """Why the site is unhealthy, in words fit for a visitor; or None."""
        if time.monotonic() - self._read_at >= _READS_MISSED * self.poll_seconds:
            return "The chain has stopped answering."
        return None if self._is_storage_usable else STORAGE_FAULT

    @property
    def today(self) -> date:
        """The chain's UTC date, which would fix the pool of a commit."""
        return utc_day(self.overview.now)

    @property
    def edition(self) -> Hashable:
        """It changes only when the result of some practice could."""
        desk = self.overview
        return self.today, Session.last_closed(desk.now), desk.terms, desk.listings

    def practice(self, rules: Rules, days: Sequence[date] = ()) -> lab.Practice:
        """Replay some sessions, or the last full one, under the Desk's terms and fees."""
        sessions = [*map(Session.on, days)] or [self._last_session(rules)]
        prices, terms = self._load(rules, sessions), self.overview.terms
        return lab.practice(rules, prices, sessions, terms=terms, costs=self.costs)

    def odds(self, rules: Rules, commit_day: date | None = None) -> lab.Odds:
        """Judge every draw of a commit, by default one made now."""
        day, terms = commit_day or self.today, self.overview.terms
        prices = self._load(rules, self._pool(day))
        return lab.odds(rules, prices, day, terms=terms, costs=self.costs)

    def pool_score(self, rules: Rules) -> Bps:
        """The return over all of today's pool, which is far quicker to find than the odds."""
        pool = self._pool(self.today)
        return Engine(rules).replay(self._load(rules, pool), pool).score_bps

    def parse(self, sentence: str, client: str) -> Reading:
        """Turn English into rules on the Desk's symbols."""
        symbols = self.overview.symbols
        return parse_english(sentence, self.settings.model, symbols=symbols, client=client)

    @property
    def costs(self) -> lab.Costs:
        """The fees of the Desk's own pools."""
        return lab.Costs(fees={each.symbol: each.fee for each in self.overview.listings})

    def parties(
        self, agent: Address | None, payee: Address | None, client: str
    ) -> tuple[Address, Address]:
        """Fill in what a visitor left out. A sandbox lends its agent, and makes a payee up."""
        if self.is_sandbox:
            made_up = to_hex(keccak256(self._salt + client.encode())[:20])
            return agent or to_address(key_of("agent")), payee or to_address(made_up)
        if payee is None:
            raise InputError("The payee is missing. Give the address that a profit would go to.")
        return agent or payee, payee

    def require_listed(self, rules: Rules) -> Rules:
        """Refuse a symbol that the Desk does not have."""
        require_known(rules.universe, "this Desk", self.overview.symbols)
        return rules

    @contextmanager
    def _monitoring(self) -> Iterator[None]:
        with (
            in_background(self.refresh, self._refresh_seconds),
            in_background(self._recheck_storage, _STORAGE_SECONDS),
        ):
            yield

    def _recheck_storage(self) -> None:
        try:
            self._check_storage()
        except StorageError as error:
            if self._is_storage_usable:
                _events.log(logging.ERROR, "storage_failed", why=str(error))
            self._is_storage_usable = False
        else:
            self._is_storage_usable = True

    def _check_storage(self) -> None:
        self.office.check_storage()
        if self.settings.model.is_ready:
            self.settings.model.budget.check_storage()
        if self.settings.assistant:
            self.settings.assistant.check_storage()
        for path in self._network_files():
            check_file(path)

    def _network_files(self) -> Iterator[Path]:
        """The files that the pages and the missions' tools read, on a deployed Desk."""
        if self.network is None:
            return
        yield default_index(self.network, self.overview.desk)
        if archive := Archive.of(self.network.chain_id):
            yield archive.path
        if self.settings.assistant:
            yield Watches(self.market).path
            yield self.market.node.folder / grants.FILE_NAME

    def _pool(self, commit_day: date) -> list[Session]:
        return [*map(Session.on, trading_days_before(commit_day, self.overview.terms.pool_days))]

    def _last_session(self, rules: Rules) -> Session:
        last = Session.last_closed(self.overview.now)
        if isinstance(self._prices, Rounds) and not self._prices.is_simulated:
            return min(last, self._prices.last_session(rules.universe))
        return last

    def _load(self, rules: Rules, sessions: Sequence[Session]) -> RoundSource:
        self.require_listed(rules)
        # A sandbox's rounds run ahead of its clock.
        if (last := max(sessions)).close > (now := self.overview.now):
            raise InputError(f"{last.day} has not closed: it is {format_time(now)} on the chain.")
        return self._prices


def _out_of_hours(now: int, terms: Terms) -> int:
    """A played term opens with a trade that is refused for its hour, so begin at such an hour."""
    writ, moments = Writ.under(terms, now), range(now, now - 24 * _HOUR, -_HOUR)
    return next((moment for moment in moments if writ.check_active(moment)), now)
