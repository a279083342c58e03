"""The job, in backtesting.py."""

from collections.abc import Callable

import pandas as pd
from backtesting import Backtest, Strategy

from benchmarks.rival_table import Figures, SweepJob, load, main


def prepare(job: SweepJob) -> Callable[[], Figures]:
    """Load the table, and return the part that is timed warm."""
    table = load(job)
    # An order fills only once another bar has come, so the last round needs one after it.
    table = pd.concat([table, table.iloc[[-1]].shift(freq="1s")])
    table = table.assign(Open=table.Close, High=table.Close, Low=table.Close)

    class BuyTheDrop(Strategy):  # type: ignore[misc]
        def init(self) -> None:
            pass

        def next(self) -> None:
            if self.position:
                move = self.data.Close[-1] / self.trades[0].entry_price - 1
                if move >= job.take_profit or move <= -job.stop or self.data.Last[-1]:
                    self.position.close()
            elif self.data.Entry[-1]:
                self.buy()

    # It buys whole shares, so it gets enough cash for that not to show.
    backtest = Backtest(table, BuyTheDrop, cash=1e12, trade_on_close=True)

    def run() -> Figures:
        stats = backtest.run()
        trades = stats["_trades"][["EntryBar", "ExitBar"]].to_numpy().tolist()
        return Figures(
            stats["Return [%]"] * 100, stats["Max. Drawdown [%]"] * -100, list(map(tuple, trades))
        )

    return run


if __name__ == "__main__":
    main(prepare)
