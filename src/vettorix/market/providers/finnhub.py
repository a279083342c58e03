"""Finnhub, which needs a key: a company's news, and what analysts advise."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, Final

from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.providers.parsing import clean_text, parse_rows, timestamp
from vettorix.market.records import Headline, Ratings

# The key goes in a header, so that no URL holds it.
SERVICE: Final = ApiService(
    "Finnhub",
    "https://finnhub.io/api/v1",
    25,
    30,
    key_variable="FINNHUB_API_KEY",
    key_header=("X-Finnhub-Token", "{}"),
)

_NEWS_SECONDS, _RATINGS_SECONDS = 300, 3_600
_NEWS_SPAN: Final = timedelta(days=7)
_ADVICE: Final = ("strongBuy", "buy", "hold", "sell", "strongSell")
_LINK: Final = re.compile(r"https?://[!-~]{1,300}")


class Finnhub:
    """Reads news and ratings of listed symbols. Raises `ProviderError` if it cannot."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    def news(self, symbol: str, today: date) -> Sequence[Headline]:
        """Return the headlines of the week up to `today`, newest first."""
        query = {"symbol": symbol, "from": str(today - _NEWS_SPAN), "to": str(today)}
        return self._client.require("/company-news", _read_news, _NEWS_SECONDS, query)

    def ratings(self, symbol: str) -> Ratings | None:
        """Return the latest month's ratings, or None if no analyst rates it."""
        query = {"symbol": symbol}
        return self._client.get("/stock/recommendation", _read_ratings, _RATINGS_SECONDS, query)


def _read_news(reply: Any, _: int) -> list[Headline]:
    def read(row: Any) -> Headline:
        return Headline(
            title=clean_text(row["headline"], 200),
            publisher=clean_text(row.get("source"), 40),
            url=link if _LINK.fullmatch(link := str(row.get("url"))) else None,
            at=timestamp(row["datetime"]),
            source=SERVICE.name,
        )

    return sorted(parse_rows(reply, read), key=lambda each: -each.at)


def _read_ratings(reply: Any, at: int) -> Ratings | None:
    def read(row: Any) -> Ratings:
        counts = {advice: int(row[advice]) for advice in _ADVICE}
        month = date.fromisoformat(row["period"])
        return Ratings(month=month, counts=counts, source=SERVICE.name, at=at)

    return max(parse_rows(reply, read), key=lambda each: each.month, default=None)
