"""Buy a stock that has dipped, and sell it a little higher or at a stop."""

from vettorix import Strategy


class Bounce(Strategy):
    """A dip buyer with a bracket."""

    symbols = ["NVDA", "AAPL"]

    def on_round(self, symbol: str, price: float) -> None:
        """Bracket what is held, or buy if the price is under that of three rounds ago."""
        if self.weight(symbol):
            self.order(symbol, weight=0, below=price * 0.992, above=price * 1.004)
        elif price < self.history(symbol, 4)[0]:
            self.order(symbol, weight=0.4)
