"""Commands that report on the market and the chain."""

from collections.abc import Callable
from typing import Final

from vettorix.market import Market, Span, to_sheet
from vettorix.market.display.chart_image import draw_chart
from vettorix.market.display.daily_brief import write_brief
from vettorix.market.reports import Chart
from vettorix.telegram.commands.command import Command, CommandGroup, CommandInput
from vettorix.telegram.messages import Reply

_ROWS: Final = 15


def report_reply(report: object, rows: int = _ROWS) -> Reply:
    """Write a market report as a reply of at most `rows` rows, with a chart as its picture."""
    sheet = to_sheet(report)
    links = frozenset(cell.url for row in sheet.rows for cell in row if cell.url)
    picture = draw_chart(report) if isinstance(report, Chart) else None
    return Reply("\n".join(sheet.lines(rows)), picture, links=links)


def market_commands(market: Market) -> list[CommandGroup]:
    """Build the Market and Chain commands, which work in groups too."""

    def command(usage: str, about: str, read: Callable[..., object], rows: int = _ROWS) -> Command:
        return Command(usage, about, lambda request: report_reply(read(*request.words), rows))

    def premium(token: str | None = None) -> object:
        return market.ticker(token) if token else market.wall()

    def portfolio(request: CommandInput) -> Reply:
        return report_reply(market.exposure(request.words[-1]), 50)

    return [
        CommandGroup(
            "Market",
            [
                command("/price TOKEN", "Both prices, and the premium.", market.ticker),
                command("/chart TOKEN [SPAN]", f"Candles of a {', '.join(Span)}.", market.chart),
                command("/premium [TOKEN]", "The widest premiums, or one.", premium),
                command("/token TOKEN", "Multiplier, liquidity, cap and holders.", market.profile),
                command("/news TOKEN", "The company's headlines.", market.news),
                command(
                    "/market", "The session, volume and mean premium.", lambda *_: market.wall(), 3
                ),
                command("/splits", "Announced splits and dividends.", lambda *_: market.agenda()),
                command(
                    "/radar", "Multipliers that have moved or will.", lambda *_: market.radar()
                ),
                command(
                    "/history [TOKEN]", "Corporate actions, with their notice.", market.history
                ),
                Command("/brief", "Today's brief.", lambda _: Reply(write_brief(market))),
            ],
        ),
        CommandGroup(
            "Chain",
            [
                Command(
                    "/chain [SEARCH…]",
                    "Tokens by volume.",
                    lambda request: report_reply(market.explorer(request.text, _ROWS)),
                ),
                command("/flow TOKEN", "Recent swaps.", market.flow),
                Command(
                    "/portfolio [exam] ADDRESS|ID", "Balances beside shares and value.", portfolio
                ),
            ],
        ),
    ]
