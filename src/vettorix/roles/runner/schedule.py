"""When a runner must be out of the market."""

from datetime import timedelta
from typing import Final

from vettorix.protocol import Session, Writ, trading_days
from vettorix.protocol.calendar import utc_day
from vettorix.trading.live import FLATTEN_EARLY_SECONDS

_HOUR: Final = 3_600
# No closure of the exchange has been longer.
_LOOK_AHEAD: Final = timedelta(days=10)


def flatten_at(session: Session, writ: Writ) -> int:
    """A quarter of an hour before the close, the expiry or the end of the vault's hours."""
    hours = range(session.open // _HOUR * _HOUR + _HOUR, session.close, _HOUR)
    ends = [at for at in hours if writ.check_active(at) and not writ.check_active(at - 1)]
    end = min([session.close, writ.expiry or session.close, *ends[-1:]])
    return max(end - FLATTEN_EARLY_SECONDS, session.open)


def is_last_chance(now: int, writ: Writ) -> bool:
    """Whether the account's last session is past its time to flatten, or it has none left."""
    if not writ.expiry:
        return False
    today, last = utc_day(now), writ.expiry - FLATTEN_EARLY_SECONDS
    sessions = map(Session.on, trading_days(today, today + _LOOK_AHEAD))
    return not any(each.open < last and now < flatten_at(each, writ) for each in sessions)
