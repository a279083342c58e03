"""The issuer's own API: its roster, the shares' prices, and corporate actions."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, Final

from vettorix.chain import Address
from vettorix.errors import ProviderError
from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.measures import Figure, Measure, Missing
from vettorix.market.providers.parsing import (
    FigureParser,
    address,
    clean_text,
    get_path,
    parse_rows,
    positive,
    timestamp,
    try_parse,
)
from vettorix.market.records import (
    CASH_DIVIDEND,
    SPLIT,
    STOCK_DIVIDEND,
    Announcement,
    Asset,
    RosterEntry,
)

SERVICE: Final = ApiService("Robinhood", "https://api.robinhood.com/rhj", 50, 1)

_ROSTER_SECONDS, _ACTIONS_SECONDS = 300, 3_600
# A symbol goes into other providers' URLs.
_SYMBOL: Final = re.compile(r"[A-Za-z][A-Za-z0-9.-]{0,15}")
_WIDEST_SPREAD: Final = Decimal("0.1")


class Robinhood:
    """The roster, a `ShareSource` and an `ActionCalendar`, for the tokens on `chain_id`."""

    def __init__(self, client: ApiClient, chain_id: int) -> None:
        self._client, self._chain_id = client, chain_id

    def roster(self) -> dict[Address, RosterEntry]:
        """Return its tokens. An empty list raises, or every token would be called a fake."""
        if not (found := self._client.require("/assets", self._read_roster, _ROSTER_SECONDS)):
            raise ProviderError(f"{SERVICE.name} gave an empty roster.")
        return found

    def share_prices(self, assets: Sequence[Asset], max_age: float) -> dict[Address, Measure]:
        """Return the prices midway between each share's bid and ask."""
        path = f"/prices/{assets[0].symbol}" if len(assets) == 1 else "/prices"
        found = self._client.get(path, _read_prices, max_age, None, lambda all_: any(all_.values()))
        lacking = Missing(f"{SERVICE.name} gives no price for the share.")
        return {each.address: (found or {}).get(each.symbol, lacking) for each in assets}

    def announcements(self, today: date) -> Sequence[Announcement]:
        """Return corporate actions of every kind, past and coming."""
        return self._client.require("/corporate-actions", _read_actions, _ACTIONS_SECONDS)

    def _read_roster(self, reply: Any, at: int) -> dict[Address, RosterEntry]:
        parser = FigureParser(SERVICE.name, at)

        def read(row: Any) -> list[tuple[Address, RosterEntry]]:
            if not _SYMBOL.fullmatch(row["tokenSymbol"]):
                raise ValueError
            due = try_parse(_effective_at, row)
            entry = RosterEntry(
                row["tokenSymbol"],
                clean_text(row.get("tokenName")),
                parser.price(row.get("currentMultiplier"), "multiplier"),
                (parser.price(row.get("pendingMultiplier")) or None) if due else None,
                due,
            )
            here = (each for each in row["deployments"] if each["chainId"] == self._chain_id)
            return [(address(each["contractAddress"]), entry) for each in here]

        return dict(pair for pairs in parse_rows(reply["assets"], read) for pair in pairs)


def _effective_at(row: Any) -> int:
    return timestamp(row["pendingMultiplierEffectiveTime"])


def _read_prices(reply: Any, _: int) -> dict[str, Measure]:
    def read(row: Any) -> tuple[str, Measure]:
        symbol, bid, ask = row["tokenSymbol"], positive(row["bid"]), positive(row["ask"])
        if row.get("currency", "USD") != "USD" or abs(ask - bid) > ask * _WIDEST_SPREAD:
            return symbol, Missing(f"{SERVICE.name}'s quote is too wide, or is not in dollars.")
        at, is_halted = timestamp(row["generatedAt"]), bool(row.get("isTradingHalt"))
        return symbol, Figure((bid + ask) / 2, SERVICE.name, at, is_halted)

    return dict(parse_rows(reply["quotes"], read, strict=False))


def _read_actions(reply: Any, at: int) -> list[Announcement]:
    """Every row gives one, however little of it can be read."""

    def read(row: Any) -> Announcement:
        kind, terms = _kind_and_terms(row)
        return Announcement(
            symbol=clean_text(get_path(row, "tokenSymbol"), 16),
            kind=kind,
            day=try_parse(_day, get_path(row, "processDate")),
            ratio=try_parse(partial(_ratio, kind), terms),
            dividend=try_parse(positive, get_path(terms, "rate"))
            if kind == CASH_DIVIDEND
            else None,
            done=str(get_path(row, "status")).endswith("_COMPLETED"),
            source=SERVICE.name,
            at=at,
        )

    # Its `id` names the asset and not the action, so only what is alike in all is a repeat.
    return list(dict.fromkeys(parse_rows(reply["corpActions"], read)))


def _kind_and_terms(row: Any) -> tuple[str, Any]:
    """`details` has one key, such as `stockDividend`, which says what `type` does."""
    details = get_path(row, "details")
    given = details.items() if isinstance(details, dict) else ()
    key, terms = next(((k, v) for k, v in given if isinstance(v, dict)), ("", None))
    named = (
        clean_text(get_path(row, "type"), 80)
        .removeprefix("CORPORATE_ACTION_TYPE_")
        .replace("_", " ")
    )
    kind = clean_text(re.sub(r"(?=[A-Z])", " ", key) or named, 40).lower() or "unnamed action"
    return SPLIT if kind in ("forward split", "reverse split") else kind, terms


def _day(given: Any) -> date:
    return date(given["year"], given["month"], given["day"])


def _ratio(kind: str, terms: Any) -> Decimal | None:
    if kind == SPLIT:
        return positive(terms["newRate"]) / positive(terms["oldRate"])
    return 1 + positive(terms["rate"]) if kind == STOCK_DIVIDEND else None
