"""A user's settings: how each is typed and shown, and the levels that they make."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Final, Self

from attrs import field, frozen

from vettorix.errors import InputError
from vettorix.infra.text import quote
from vettorix.market.watches.levels import Level

OFF: Final = "off"

_NUMBER: Final = r"([+-]?(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{0,18})(?:\.[0-9]{0,18})?)"
_SIZES: Final = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}
_SECONDS: Final = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_SWITCH: Final = {"yes": "on", "true": "on", "no": OFF, "false": OFF, "none": OFF}


@frozen
class WatchSetting:
    """One thing that a user can set. A value is kept in the one spelling that `read` gives it."""

    label: str
    default: str
    presets: tuple[str, ...]
    allowed: str
    _read: Callable[[str], str | None]

    def read(self, text: str) -> str:
        """Return `text` in its stored spelling. Raises `InputError`, saying what is allowed."""
        tidy = "".join(text[:80].lower().replace("\u2212", "-").split())
        tidy = _SWITCH.get(tidy, tidy)
        if value := OFF if tidy == OFF and OFF in self.presets else self._read(tidy):
            return value
        raise InputError(f"{self.label} cannot be {quote(text)}. Give {self.allowed}.")


def _number(text: str, before: str, after: str) -> tuple[Decimal, str] | None:
    found = re.fullmatch(f"{before}{_NUMBER}({after})", text)
    if not (found and found[1].strip("+-.")):
        return None
    return Decimal(found[1].replace(",", "")), found[2]


def _percent(least: str, most: str, *, is_fall: bool = False) -> Callable[[str], str | None]:
    def read(text: str) -> str | None:
        found = _number(text.removeprefix("-") if is_fall else text, "", "%?")
        is_allowed = found and Decimal(least) <= found[0] <= Decimal(most)
        return f"{found[0].normalize() + 0:f}%" if found and is_allowed else None

    return read


def _dollars(text: str) -> str | None:
    found = _number(text, r"\$?", "[kmbt]?")
    value = found[0] * _SIZES[found[1]] if found else Decimal(0)
    return f"${value.normalize():,f}" if 1 <= value <= 10**15 else None


def _duration(least: int, most: int) -> Callable[[str], str | None]:
    def read(text: str) -> str | None:
        found = _number(
            text, "", "d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|"
        )
        if not found or (seconds := found[0] * _SECONDS[found[1][:1] or "s"]) % 1:
            return None
        unit = (
            next(unit for unit, size in _SECONDS.items() if seconds % size == 0) if seconds else "s"
        )
        return f"{int(seconds) // _SECONDS[unit]}{unit}" if least <= seconds <= most else None

    return read


def _choice(label: str, *choices: str) -> WatchSetting:
    allowed = " or ".join(choices)
    return WatchSetting(
        label, choices[0], choices, allowed, lambda text: text if text in choices else None
    )


_MOVES: Final = ("1%", "5%", "10%", "20%", "50%", OFF)
_SUMS: Final = ("$10,000", "$50,000", "$100,000", "$500,000", "$1,000,000", OFF)
_PREMIUMS: Final = ("0.5%", "1%", "2%", "5%")

SETTINGS: Final[Mapping[str, WatchSetting]] = {
    "price-up": WatchSetting(
        "Price up", "10%", _MOVES, "0.01% to 100,000%, or off", _percent("0.01", "100000")
    ),
    "price-down": WatchSetting(
        "Price down",
        "10%",
        _MOVES,
        "0.01% to 99.99%, or off",
        _percent("0.01", "99.99", is_fall=True),
    ),
    **{
        f"{figure}-{side}": WatchSetting(
            f"{figure.capitalize()} {side}", OFF, _SUMS, "dollars, such as 250k, or off", _dollars
        )
        for figure in ("cap", "liquidity", "volume")
        for side in ("above", "below")
    },
    **{
        f"premium-{side}": WatchSetting(
            f"Premium {side}",
            OFF,
            (*(sign + each for each in _PREMIUMS), OFF),
            "-50% to 50%, or off",
            _percent("-50", "50"),
        )
        for side, sign in (("above", ""), ("below", "-"))
    },
    "interval": WatchSetting(
        "Interval", "30s", ("15s", "30s", "1m", "5m", "1h"), "15s to 24h", _duration(15, 86_400)
    ),
    "cooldown": WatchSetting(
        "Cooldown", "15m", ("0s", "5m", "15m", "1h", "1d"), "0s to 7d", _duration(0, 7 * 86_400)
    ),
    "actions": _choice("Corporate actions", "watched", "all"),
    "brief": _choice("Daily brief", OFF, "on"),
    "alerts": _choice("Alerts", "on", OFF),
}


def require_setting(name: str) -> str:
    """Return a setting's `name`, however it is spaced or cased, or raise `InputError`."""
    if (key := "-".join(re.split(r"[\s_-]+", name.strip().lower()))) not in SETTINGS:
        raise InputError(f"{quote(name)} is not a setting. Choose from {', '.join(SETTINGS)}.")
    return key


@frozen(slots=False)
class Preferences:
    """One user's settings, from `Watches.settings`. Read one as text by its name.

    Example:
        >>> Preferences()["price-up"], Preferences().changed("cooldown", "90 min")["cooldown"]
        ('10%', '90m')
    """

    chosen: Mapping[str, str] = field(factory=dict)
    """Those that are not left at their default."""

    def __getitem__(self, name: str) -> str:
        return self.chosen.get(name, SETTINGS[name].default)

    def changed(self, name: str, text: str) -> Self:
        """Return a copy with one setting changed. To store a change, use `Watches.change`.

        Args:
            name: The setting, such as "price-up".
            text: Its value as a person would type it, such as "250k", "5%" or "off".

        Raises:
            InputError: The name or the value is not allowed.
        """
        name = require_setting(name)
        return type(self)({**self.chosen, name: SETTINGS[name].read(text)})

    def to_dict(self) -> dict[str, str]:
        """Return every setting's value by its name, defaults included."""
        return {name: self[name] for name in SETTINGS}

    def seconds(self, name: str) -> int:
        """Return the setting `name`, which is "interval" or "cooldown", in seconds."""
        return int(self[name][:-1]) * _SECONDS[self[name][-1]]

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """The thresholds that are turned on."""
        levels = []
        for name in SETTINGS:
            figure, _, side = name.partition("-")
            if side and (text := self[name]) != OFF:
                value = Decimal(text.strip("$%").replace(",", "")) / (100 if "%" in text else 1)
                threshold = -value if side == "down" else value
                levels.append(Level.on(figure, side in ("up", "above"), threshold))
        return tuple(levels)
