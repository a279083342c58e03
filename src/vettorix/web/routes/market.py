"""The market's pages."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Final

from fastapi import APIRouter, Query, Request, Response

from vettorix.errors import InputError, VettorixError
from vettorix.market import Authenticity, Span, to_sheet
from vettorix.market.market import BOARD_SECONDS, FRESH_SECONDS
from vettorix.market.pricing import MIN_DEPTH
from vettorix.market.providers.client import PATIENCE_SECONDS
from vettorix.market.providers.sources import SERVICES
from vettorix.market.sheet import Sheet, cite
from vettorix.market.tickers import STALE_SECONDS
from vettorix.market.watches.mailbox import ALERTS_PER_CYCLE
from vettorix.market.watches.preferences import SETTINGS
from vettorix.market.watches.store import WATCHES_PER_USER
from vettorix.web.candles import draw_candles
from vettorix.web.problems import ProblemError, blaming, invalid, to_problem
from vettorix.web.traffic import MARKET, TheSite
from vettorix.web.views import page

_TABS: Final = {
    "/market": "Premiums",
    "/explorer": "Explorer",
    "/radar": "Radar",
    "/history": "History",
    "/exposure": "Exposure",
    "/alerts": "Alerts",
    "/delegation": "Delegation",
    "/method": "Method",
}
_ROWS: Final = 250

router = APIRouter(include_in_schema=False)


def market_page(
    request: Request, template: str, problem: ProblemError | None = None, **values: Any
) -> Response:
    """A page under the market's own tabs."""
    return page(request, template, problem, section="/market", tabs=_TABS, **values)


@router.get("/market", dependencies=MARKET)
def premiums(request: Request, site: TheSite) -> Response:
    """The premium wall."""
    return market_page(request, "market/premiums.html", sheet=to_sheet(site.market.wall()))


@router.get("/explorer", dependencies=MARKET)
def explorer(
    request: Request, site: TheSite, q: Annotated[str, Query(max_length=80)] = ""
) -> Response:
    """Tokens by volume."""
    sheet = to_sheet(site.market.explorer(q, _ROWS))
    return market_page(request, "market/explorer.html", sheet=sheet, search=q)


@router.get("/radar", dependencies=MARKET)
def radar(request: Request, site: TheSite) -> Response:
    """Multipliers."""
    return market_page(request, "market/radar.html", sheet=to_sheet(site.market.radar()))


@router.get("/history", dependencies=MARKET)
def history(request: Request, site: TheSite) -> Response:
    """Corporate actions, past and announced."""
    past = _panel(lambda: site.market.history(seconds=PATIENCE_SECONDS))
    coming = _panel(site.market.agenda)
    return market_page(request, "market/history.html", past=past, coming=coming)


@router.get("/exposure", dependencies=MARKET)
def exposure(request: Request, site: TheSite, holder: str = "") -> Response:
    """One address, or one exam's vault."""
    sheet, problem = None, None
    try:
        sheet = to_sheet(site.market.exposure(holder)) if holder.strip() else None
    except InputError as error:
        problem = invalid({"holder": str(error)})
    # What is no address may be a private key in the wrong place, so it is not sent back.
    typed = holder if len(holder) < 50 else ""
    return market_page(request, "market/exposure.html", problem, sheet=sheet, typed=typed)


@router.get("/token/{token}", dependencies=MARKET)
def one_token(request: Request, site: TheSite, token: str, span: Span = Span.WEEK) -> Response:
    """By its address, or a listed symbol."""
    with blaming("token", 404):
        profile = site.market.profile(token)
    ticker, market = profile.ticker, site.market
    past = partial(market.history, ticker.asset.address, 10, seconds=PATIENCE_SECONDS)
    is_listed = ticker.asset.authenticity is Authenticity.LISTED
    return market_page(
        request,
        "market/token.html",
        asset=ticker.asset,
        sheet=to_sheet(profile),
        chart=market.chart(ticker, span),
        swaps=_panel(lambda: market.flow(ticker)),
        actions=_panel(past) if is_listed else None,
        spans=list(Span),
        draw=draw_candles,
        cite=cite,
    )


@router.get("/alerts")
def alerts(request: Request) -> Response:
    """How to be told."""
    limits = {"watches": WATCHES_PER_USER, "alerts": ALERTS_PER_CYCLE}
    return market_page(request, "market/alerts.html", settings=SETTINGS, limits=limits)


@router.get("/method")
def method(request: Request) -> Response:
    """Sources and limits."""
    return market_page(
        request,
        "market/method.html",
        services=SERVICES,
        depth=MIN_DEPTH,
        seconds={"stale": STALE_SECONDS, "one": FRESH_SECONDS, "all": BOARD_SECONDS},
    )


def _panel(read: Callable[[], object]) -> Sheet:
    """A part of a page, whose outage leaves the rest standing."""
    try:
        return to_sheet(read())
    except VettorixError as error:
        return Sheet(title="", notes=[to_problem(error).message])
