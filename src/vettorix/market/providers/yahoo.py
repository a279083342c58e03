"""Yahoo's chart route, which is unofficial: a share's candles, and its price as a fallback."""

from collections.abc import Sequence
from typing import Any, Final

from vettorix.chain import Address
from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.measures import Measure, Missing, attempt_each
from vettorix.market.providers.parsing import FigureParser, timestamp
from vettorix.market.records import Asset, Series, Span

SERVICE: Final = ApiService("Yahoo", "https://query1.finance.yahoo.com", 60, 60, bulk=30)

_RANGES: Final = {
    Span.DAY: {"range": "1d", "interval": "15m"},
    Span.WEEK: {"range": "5d", "interval": "1h"},
    Span.MONTH: {"range": "1mo", "interval": "1d"},
    Span.YEAR: {"range": "1y", "interval": "1d"},
}
_HISTORY_SECONDS: Final = 60


class Yahoo:
    """A `ShareSource` and a `ShareHistory`."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    def share_prices(self, assets: Sequence[Asset], max_age: float) -> dict[Address, Measure]:
        """Return the price of each share's last trade in the regular session."""
        found = attempt_each(
            assets,
            lambda asset: self._chart(asset, Span.DAY, max_age, is_bulk=len(assets) > 1)[0],
            self._client.start_deadline(),
        )
        return {asset.address: price for asset, price in found.items()}

    def share_candles(self, asset: Asset, span: Span) -> Series | None:
        """Return one share's candles, adjusted for splits."""
        return self._chart(asset, span, _HISTORY_SECONDS)[1]

    def _chart(
        self, asset: Asset, span: Span, max_age: float, *, is_bulk: bool = False
    ) -> tuple[Measure, Series | None]:
        path = f"/v8/finance/chart/{asset.symbol.replace('.', '-')}"
        found = self._client.get(path, _read, max_age, _RANGES[span], all, is_bulk=is_bulk)
        return found or (Missing(f"{SERVICE.name} does not know the share."), None)


def _read(reply: Any, at: int) -> tuple[Measure, Series | None]:
    (result,) = reply["chart"]["result"]
    meta = result["meta"]
    if meta["currency"] != "USD":
        return Missing(f"{SERVICE.name}'s price is not in dollars."), None
    price = FigureParser(SERVICE.name, timestamp(meta["regularMarketTime"])).price(
        meta["regularMarketPrice"]
    )
    if not (times := result.get("timestamp")):
        return price, None
    columns = (result["indicators"]["quote"][0][key] for key in ("open", "high", "low", "close"))
    return price, FigureParser(SERVICE.name, at).series(zip(times, *columns, strict=True))
