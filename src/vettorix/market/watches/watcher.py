"""`Watcher`: reads each watched thing once, however many watch it, and queues the alerts."""

import sqlite3
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Final

from vettorix.chain import Address, Desk
from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError
from vettorix.infra.lock import lock
from vettorix.market.display.daily_brief import write_brief
from vettorix.market.measures import attempt
from vettorix.market.tickers import read_tickers
from vettorix.market.watches import tables
from vettorix.market.watches.display import describe_move
from vettorix.market.watches.exams import ExamProgress, read_progress
from vettorix.market.watches.levels import figures_of
from vettorix.market.watches.mailbox import Sink
from vettorix.market.watches.multipliers import (
    alerts_of,
    find_changes,
    load_multipliers,
    save_multipliers,
)
from vettorix.market.watches.preferences import OFF, Preferences
from vettorix.market.watches.store import Watches
from vettorix.market.watches.tables import IN_CHANNEL, Watch, WatchKind
from vettorix.protocol.calendar import utc_day

CYCLE_SECONDS: Final = 15
ACTIONS_SECONDS: Final = 60
BRIEF_HOURS: Final = range(13, 19)
"""The UTC hours for the daily brief. It goes out in the first cycle within them."""

_Users = Mapping[str, Preferences]
_Rows = Sequence[tuple[Watch, dict[str, Any]]]


class Watcher:
    """Checks the watches of one channel's users, and queues their alerts in the mailbox.

    Call `cycle` about every 15 seconds, from one thread. A watch's state and its alert are saved
    in one transaction, so a restart neither loses an alert nor raises it twice.

    Args:
        watches: The store of watches.
        channel: The part of its users' names before the colon: "app" for "app:ann".

    Raises:
        InputError: The channel is not 1 to 16 lower-case letters.

    Example:
        >>> from vettorix import Sandbox
        >>> from vettorix.market import Market
        >>> with Sandbox(symbols=["NVDA"], start="2026-10-27T15:00:00Z") as world:
        ...     watches = Watches(Market(world.network, world.node))
        ...     _ = watches.add("app:ann", "NVDA"), watches.change("app:ann", "price-down", "1%")
        ...     world.advance(2 * 86_400)
        ...     Watcher(watches, "app").cycle_and_deliver(lambda alert: print(alert.text))
        NVDA 0x...
        Price -3.38% since you watched it: $175.79 to $169.84 (the SIMULATED sandbox, ...).
        True
    """

    def __init__(self, watches: Watches, channel: str) -> None:
        self._market, self._database = watches.market, watches._database
        self._mailbox, self._now, self._channel = watches.mailbox, watches._now, channel
        tables.require_channel(channel)
        self._periods: dict[str, tuple[int, int]] = {}
        self._priced_at: dict[Address, int] = {}

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Be the channel's only watcher for a `with` block. A second would double the requests.

        Raises:
            BusyError: Another watcher holds the channel.

        :meta private:
        """
        busy = f"Another process is already checking the {self._channel} watches. Stop it first."
        with lock(self._database.path.with_suffix(f".{self._channel}.watching"), busy=busy):
            yield

    def cycle(self) -> bool:
        """Check the watches that are due by their users' intervals, and queue any alerts.

        Returns:
            Whether all of them could be read. One that could not is left as it was, and the
            others are still checked.

        Raises:
            StorageError: The file of watches cannot be used.
            WrongChainError: The node is on another chain than the network's.
        """
        now = int(self._now())
        # Each check loads its watches again after its slow reads, so a user's change stands.
        with self._database.transaction() as db:
            users = self._users(db)
            rows = [row for row in self._rows(db) if row[0].user in users]
        due = {
            u: each for u, each in users.items() if self._is_due(u, each.seconds("interval"), now)
        }
        mine = [row for row in rows if row[0].user in due]
        tokens = [watch for watch, _ in mine if watch.kind is WatchKind.TOKEN]
        exams = [
            (w, state) for w, state in mine if w.kind is WatchKind.EXAM and not state.get("over")
        ]
        checks = [partial(self._check_tokens, due, tokens, now), partial(self._check_exams, exams)]
        if users and self._is_due("actions", ACTIONS_SECONDS, now):
            checks.append(partial(self._check_actions, users, [watch for watch, _ in rows]))
        were_read = [attempt(each) for each in checks]
        if now % 86_400 // 3_600 in BRIEF_HOURS:
            attempt(partial(self._brief, users, f"brief {utc_day(now)}"))
        return all(were_read)

    def cycle_and_deliver(self, sink: Sink, stop: threading.Event | None = None) -> bool:
        """Run `cycle`, and then send the watches' waiting alerts, even if the cycle raised.

        The assistant's scheduled reports, which share the mailbox, are left waiting.

        Args:
            sink: Sends one alert, or raises `ProviderError` to be given it again later.
            stop: Once it is set, no further alert is sent.

        Returns:
            Whether every watch that was due could be read.

        :meta private:
        """
        try:
            return self.cycle()
        finally:
            self._mailbox.deliver(self._channel, sink, stop, only="watches")

    def _check_tokens(self, users: _Users, watches: Sequence[Watch], now: int) -> bool:
        if not watches:
            return True
        market, tokens = self._market, {to_address(each.target) for each in watches}
        wanted = {u for u, each in users.items() if any(v.figure == "premium" for v in each.levels)}
        with_premium = {each.target for each in watches if each.user in wanted}
        # If an allowance runs out, the tokens that it missed come first the next time.
        order = sorted(tokens, key=lambda token: (self._priced_at.get(token, 0), token))
        assets = market._catalogue.assets(order, 0)
        found = read_tickers(
            market._sources, assets, market.now(), 0, lambda a: a.address in with_premium
        )
        tickers = {str(each.asset.address): each for each in found}
        figures = {token: figures_of(each) for token, each in tickers.items()}
        self._priced_at |= {e.asset.address: now for e in found if e.pool and e.volume}
        with self._database.transaction(write=True) as db:
            for token, each in figures.items():
                tables.save_reading(db, token, each)
            current = {user: each for user, each in self._users(db).items() if user in users}
            for watch, state in self._rows(db, "kind = 'token'"):
                if (chosen := current.get(watch.user)) is None or watch.target not in figures:
                    continue
                before, cooldown = tables.load_token_state(state), chosen.seconds("cooldown")
                after, fired = before.read(chosen.levels, figures[watch.target], now, cooldown)
                if after != before:
                    tables.save_state(db, watch, tables.dump_token_state(after))
                if fired:
                    text = describe_move(tickers[watch.target], after.baseline, fired)
                    self._post(db, watch.user, "move", text)
        return all(each.price or each.asset.supply for each in found)

    def _check_exams(self, rows: _Rows) -> bool:
        were_read = True
        watching: defaultdict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        for watch, state in rows:
            watching[watch.target][watch.id] = state
        for target, states in watching.items():
            if not (seen := attempt(partial(self._read_exam, target, list(states.values())))):
                were_read = False
                continue
            with self._database.transaction(write=True) as db:
                for watch, state in self._rows(db, "target = :target", target=target):
                    if states.get(watch.id) != state:
                        continue
                    following, news = seen.find_news(state)
                    if following != state:
                        tables.save_state(db, watch, following)
                    for kind, text in news:
                        self._post(db, watch.user, kind, f"{watch.label.capitalize()}: {text}")
        return were_read

    def _read_exam(self, target: str, states: Sequence[Mapping[str, Any]]) -> ExamProgress | None:
        address, _, exam_id = target.partition("#")
        desk = Desk(self._market.node, address)
        try:
            return self._market._sources.chain.ask(
                lambda: read_progress(desk, int(exam_id), states)
            )
        except InputError:
            # A node that is behind may not have the exam yet.
            return None

    def _check_actions(self, users: _Users, watches: Sequence[Watch]) -> bool:
        sources, assets = self._market._sources, self._market._catalogue.listed(0)
        source = sources.chain.name
        with self._database.transaction() as db:
            slots, changes = find_changes(load_multipliers(db, self._channel), assets, source)
        everyone = [user for user, chosen in users.items() if chosen["actions"] == "all"]
        alerts = [
            alert
            for change in changes
            for alert in alerts_of(change, watches, everyone, sources.tokens, source)
        ]
        with self._database.transaction(write=True) as db:
            save_multipliers(db, self._channel, slots)
            for user, kind, text in alerts:
                self._post(db, user, kind, text)
        return any(each.supply for each in assets)

    def _brief(self, users: _Users, key: str) -> None:
        with self._database.transaction() as db:
            had = {user for (user,) in db.execute("SELECT user FROM alerts WHERE key = ?", (key,))}
        if wanting := [user for user in users if users[user]["brief"] != OFF and user not in had]:
            text = write_brief(self._market)
            with self._database.transaction(write=True) as db:
                for user in wanting:
                    self._post(db, user, "brief", text, key)

    def _post(self, db: sqlite3.Connection, user: str, kind: str, text: str, key: str = "") -> None:
        # The user may have stopped alerts during the reads.
        if tables.preferences_of(db, user)["alerts"] != OFF:
            self._mailbox._post_within(db, user, key or uuid.uuid4().hex, kind, text)

    def _is_due(self, job: str, seconds: int, now: int) -> bool:
        """True once in each period of the clock, so users with one interval share reads."""
        last, self._periods[job] = self._periods.get(job), (seconds, now // seconds)
        return last != self._periods[job]

    def _users(self, db: sqlite3.Connection) -> _Users:
        users = tables.select_users(db, IN_CHANNEL, channel=self._channel)
        return {user: each for user, each in users.items() if each["alerts"] != OFF}

    def _rows(self, db: sqlite3.Connection, where: str = "1", **values: object) -> _Rows:
        return tables.select_watches(
            db, f"{where} AND {IN_CHANNEL}", channel=self._channel, **values
        )
