"""Which tokens are stocks: found by their interface, and checked against the issuer's roster."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Final

from attrs import evolve, frozen

from vettorix.chain import Address
from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError, ProviderError
from vettorix.infra.text import quote
from vettorix.market.measures import Figure, Missing, attempt
from vettorix.market.pricing import from_units
from vettorix.market.providers.sources import Sources
from vettorix.market.providers.token_reader import TokenState
from vettorix.market.records import Asset, Authenticity, ExplorerToken, RosterEntry

MAX_LOOKALIKES: Final = 300
"""The most look-alikes that are read. Anyone can deploy more."""

_PROBE_SECONDS: Final = 1_800
_MAX_PROBED: Final = 2_000
# Each of the issuer's names ends in "Robinhood Token".
_ISSUER_NAME_SUFFIX: Final = "ROBINHOODTOKEN"
_NO_MULTIPLIER: Final = Missing("It has no multiplier, so it is not a stock token.")
_UNANSWERED: Final = Missing("The token did not answer.")


@frozen
class Roster:
    """The tokens known to be the issuer's. With a `fault`, the list may be incomplete."""

    entries: Mapping[Address, RosterEntry]
    fault: Missing | None

    def classify(
        self, address: Address, symbol: str, name: str, has_interface: bool | None
    ) -> Authenticity:
        """Decide whether a token is genuine. `has_interface` is None if the chain was silent."""
        if address in self.entries:
            return Authenticity.LISTED
        if _normalize(symbol) in self._normalized_symbols or _ISSUER_NAME_SUFFIX in _normalize(
            name
        ):
            return Authenticity.LOOKALIKE
        if has_interface is False:
            return Authenticity.OTHER
        if self.fault is not None:
            return Authenticity.UNCHECKED
        return Authenticity.LOOKALIKE if has_interface else Authenticity.OTHER

    def asset_of(self, token: ExplorerToken) -> Asset:
        """Make an asset of an explorer's token that has no stock token's interface."""
        return Asset(
            address=token.address,
            symbol=token.symbol,
            name=token.name,
            authenticity=self.classify(
                token.address, token.symbol, token.name, has_interface=False
            ),
            decimals=token.decimals,
            supply=token.supply,
            multiplier=_NO_MULTIPLIER,
        )

    @cached_property
    def _normalized_symbols(self) -> set[str]:
        return {_normalize(each.symbol) for each in self.entries.values()}


@frozen
class KnownTokens:
    """Every token that the roster, the explorer and the latest logs know of."""

    roster: Roster
    stocks: Sequence[Asset]
    """The issuer's tokens by symbol, and then all others that have a multiplier."""
    indexed: Mapping[Address, ExplorerToken]
    """The explorer's list, as far as it could be read."""
    notes: tuple[str, ...]
    """Why there may be more."""


class Catalogue:
    """Finds tokens and reads their state. One that was found once survives a failed call.

    Each `max_age` is the oldest cached answer to use, in seconds.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        unread = Missing("The multiplier could not be read.")
        self._in_network = {
            to_address(stock.token): RosterEntry(symbol, symbol, unread)
            for symbol, stock in sources.chain.network.symbols.items()
        }
        self._issued: Mapping[Address, RosterEntry] = {}
        self._found: dict[Address, None] = {}

    def roster(self) -> Roster:
        """Return the issuer's last good list, with the network's own stocks."""
        fault = None
        if issuer := self._sources.issuer:
            if isinstance(issued := attempt(issuer.roster), Missing):
                fault = None if self._issued else issued
            else:
                self._issued = issued
        elif self._sources.chain.network.sandbox is None:
            fault = Missing("The issuer's roster is turned off.")
        return Roster({**self._in_network, **self._issued}, fault)

    def resolve(self, token: str) -> Address:
        """Return the address of a `token` that is given as an address or as a listed symbol.

        An unlisted token is never found by its symbol, which anyone can copy. Raises `InputError`
        for an unknown symbol, or `ProviderError` if the roster cannot be read.
        """
        symbol = token.strip().removeprefix("$").upper()
        if symbol.startswith("0X") or len(symbol) > 16:
            return to_address(token, "token")
        roster = self.roster()
        listed = {entry.symbol.upper(): address for address, entry in roster.entries.items()}
        if symbol in listed:
            return listed[symbol]
        if roster.fault is not None and self._sources.issuer:
            raise ProviderError(f"{quote(symbol)} cannot be looked up. {roster.fault.why}")
        near = " or ".join(difflib.get_close_matches(symbol, listed, 3))
        hint = f"Is it {near}?" if near else "For any other token, give its address."
        raise InputError(f"{quote(symbol)} is not the symbol of a stock token. {hint}")

    def listed(self, max_age: float) -> list[Asset]:
        """Read the issuer's tokens, sorted by symbol."""
        return sorted(self.assets(list(self.roster().entries), max_age), key=lambda a: a.symbol)

    def discover(self, max_age: float) -> KnownTokens:
        """Read the issuer's tokens, and any others that the explorer or recent logs show."""
        roster, listed = self.roster(), self.listed(max_age)
        indexed, unindexed = self._indexed()
        emitters = attempt(self._sources.updates.recent_emitters)
        known = dict.fromkeys([*indexed, *(emitters or ())])
        candidates = [each for each in known if each not in roster.entries][:_MAX_PROBED]
        found = attempt(partial(self._sources.tokens.probe, candidates, _PROBE_SECONDS))
        self._found |= dict.fromkeys(found or ())
        # A copy, since another thread may be adding to it.
        unlisted = [each for each in self._found.copy() if each not in roster.entries]

        notes = [each.why for each in (unindexed, roster.fault, found) if isinstance(each, Missing)]
        if isinstance(emitters, Missing):
            notes.append(f"Look-alikes were not sought in the chain's logs. {emitters.why}")
        if len(unlisted) > MAX_LOOKALIKES:
            notes.append(f"Only {MAX_LOOKALIKES} of {len(unlisted):,} look-alikes were read.")
        stocks = listed + self.assets(unlisted[:MAX_LOOKALIKES], max_age)
        return KnownTokens(roster, stocks, indexed, tuple(notes))

    def assets(self, tokens: Sequence[Address], max_age: float) -> list[Asset]:
        """Read any `tokens`. Unlisted ones go in a batch of their own, which they may break."""
        roster, states = self.roster(), dict[Address, TokenState | Missing]()
        for is_listed in (True, False):
            some = [each for each in tokens if (each in roster.entries) is is_listed]
            read = partial(self._sources.tokens.states, some, max_age, with_names=not is_listed)
            found = attempt(read)
            states |= dict.fromkeys(some, found) if isinstance(found, Missing) else found
        return [self._asset(each, states[each], roster) for each in tokens]

    def asset(self, token: str, max_age: float) -> Asset:
        """Read one `token` by symbol or address. Raises `InputError` if there is none."""
        (asset,) = self.assets([self.resolve(token)], max_age)
        if asset.supply == _UNANSWERED and asset.authenticity is Authenticity.OTHER:
            raise InputError(
                f"There is no token at {asset.address}. Check the address and network."
            )
        return asset

    def _indexed(self) -> tuple[dict[Address, ExplorerToken], Missing | None]:
        """The explorer's list as far as it could be read, and why it stopped if it did."""
        tokens: dict[Address, ExplorerToken] = {}
        try:
            for page in self._sources.explorer.token_pages() if self._sources.explorer else ():
                tokens |= {each.address: each for each in page}
        except ProviderError as error:
            return tokens, Missing(str(error))
        return tokens, None

    def _asset(self, address: Address, state: TokenState | Missing, roster: Roster) -> Asset:
        entry, source = roster.entries.get(address), self._sources.chain.name
        named = entry or state
        symbol, name = (named.symbol, named.name) if named else ("", "")
        has_interface = address in self._found or (bool(state.multiplier) if state else None)
        absent = state if isinstance(state, Missing) else _UNANSWERED
        asset = Asset(
            address=address,
            symbol=symbol or f"{address[:6]}…{address[-4:]}",
            name=name,
            authenticity=roster.classify(address, symbol, name, has_interface),
            decimals=state.decimals if state else None,
            supply=absent,
            multiplier=_NO_MULTIPLIER if has_interface is False and not entry else absent,
            paused=state.paused if state else None,
        )
        if state and state.supply is not None and state.decimals is not None:
            supply = from_units(state.supply, state.decimals)
            asset = evolve(asset, supply=Figure(supply, source, state.at))
        if state and state.multiplier:
            return _with_multiplier(asset, state, source)
        if entry and entry.multiplier:
            pending, due = entry.pending, entry.effective_at
            return evolve(asset, multiplier=entry.multiplier, pending=pending, effective_at=due)
        return asset


def _with_multiplier(asset: Asset, state: TokenState, source: str) -> Asset:
    """Add the multiplier. `newUIMultiplier` stays set once it is past, so check its time."""
    is_ahead, pending = (state.effective_at or 0) > state.at, None
    if is_ahead and state.scheduled and state.scheduled != state.multiplier:
        pending = Figure(from_units(state.scheduled), source, state.at)
    return evolve(
        asset,
        multiplier=Figure(from_units(state.multiplier or 0), source, state.at),
        pending=pending,
        effective_at=state.effective_at if pending or not is_ahead else None,
    )


# Cyrillic and Greek capitals that pass for Latin ones.
_HOMOGLYPHS: Final = str.maketrans(
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0405\u0406\u0408"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7",
    "ABEKMHOPCTXSIJABEZHIKMNOPTYX",
)


def _normalize(symbol: str) -> str:
    """Reduce a symbol to the Latin capitals and digits that it looks like."""
    return re.sub(
        r"[\W_]", "", unicodedata.normalize("NFKD", symbol).upper().translate(_HOMOGLYPHS)
    )
