"""Trading a set of rules: the engine, its orders and its saved state. No clock, no network."""

from vettorix.trading.engine import Engine
from vettorix.trading.live import LiveEngine
from vettorix.trading.orders import Fill, Order, Side
from vettorix.trading.symbol_status import Stage, SymbolStatus

__all__ = ["Engine", "Fill", "LiveEngine", "Order", "Side", "Stage", "SymbolStatus"]
