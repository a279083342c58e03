"""When a level fires, with no I/O."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vettorix.errors import InputError
from vettorix.market import Figure
from vettorix.market.watches import tables
from vettorix.market.watches.levels import SOURCE_SWITCH_SECONDS, TokenWatchState
from vettorix.market.watches.preferences import SETTINGS, Preferences


def only(name, value):
    return Preferences({"price-up": "off", "price-down": "off"}).changed(name, value).levels


def fires(name, value, readings, cooldown=0, gap=30):
    """The places of the readings that fire. One is a number, a number and a source, or None."""
    trigger, levels, places = TokenWatchState(), only(name, value), []
    for place, each in enumerate(readings):
        number, source = each if isinstance(each, tuple) else (each, "A")
        figures = (
            {} if each is None else {levels[0].figure: Figure(Decimal(str(number)), source, 0)}
        )
        trigger, fired = trigger.read(levels, figures, place * gap, cooldown)
        places += [place] * len(fired)
    return places


@pytest.mark.parametrize(
    ("name", "value", "readings", "expected"),
    [
        ("price-up", "10", [100, 109, 110, 120, 106, 111, 105, 110], [2, 7]),
        ("price-down", "10", [100, 90, 80, 94.99, 90, 95, 90], [1, 6]),
        ("price-up", "10", [None, 100, 110, None, 110, None, 105, None, 110], [2, 8]),
        ("cap-above", "100k", [99e3, 100e3, 95_001, 100e3, 95e3, 100e3], [1, 5]),
        ("volume-below", "$1,000", [1001, 1000, 1049, 0, 1050, 0], [1, 5]),
        ("liquidity-above", "100k", [150e3, 160e3, 96e3, 150e3, 90e3, 150e3], [5]),
        ("premium-below", "-1%", [0, -0.01, -0.0076, -0.02, -0.0075, -0.01], [1, 5]),
        ("premium-above", "0", [-0.01, 0, -0.002, 0, -0.0025, 0], [1, 5]),
    ],
)
def test_one_alert_a_move(name, value, readings, expected):
    assert fires(name, value, readings) == expected


def test_a_crossing_in_the_cooldown_fires_later_only_if_it_still_holds():
    assert fires("price-up", "10", [100, 110, 100, 110, 110, 110], cooldown=120) == [1, 5]
    assert fires("price-up", "10", [100, 110, 100, 110, 110, 109], cooldown=120) == [1]


def test_a_failover_cannot_itself_cross_a_level_or_rearm_one():
    assert fires("liquidity-above", "100k", [90e3, (200e3, "B"), 97e3, 101e3]) == [3]
    assert fires("liquidity-above", "100k", [90e3, 101e3, (10e3, "B"), (10e3, "B"), 101e3]) == [1]
    moved = [90e3, (150e3, "B"), (150e3, "B"), (90e3, "B"), (150e3, "B")]
    assert fires("liquidity-above", "100k", moved, gap=SOURCE_SWITCH_SECONDS) == [4]


def test_a_stale_premium_neither_fires_nor_rearms():
    levels = only("premium-above", "1")
    trigger, _ = TokenWatchState().read(levels, {"premium": Figure(Decimal(0), "A", 0)}, 0, 0)
    stale = {"premium": Figure(Decimal(1), "A", 0, stale=True)}
    assert trigger.read(levels, stale, 1, 0) == (trigger, [])


# Each level, with its test of crossing and of coming back, written out apart from the code's.
CASES = {
    ("price-up", "10%"): (lambda v: v >= 110, lambda v: v <= 105),
    ("price-down", "10%"): (lambda v: v <= 90, lambda v: v >= 95),
    ("cap-above", "110"): (lambda v: v >= 110, lambda v: v <= 104.5),
    ("liquidity-above", "110"): (lambda v: v >= 110, lambda v: v <= 104.5),
    ("volume-below", "90"): (lambda v: v <= 90, lambda v: v >= 94.5),
    ("premium-above", "0.5%"): (lambda v: v >= 110, lambda v: v <= 105),
    ("premium-below", "-0.5%"): (lambda v: v <= 90, lambda v: v >= 95),
}
STEPS = st.lists(
    st.tuples(
        st.none() | st.sampled_from([80, 90, 91, 94, 95, 100, 104, 105, 106, 109, 110, 120]),
        st.sampled_from("AAAB"),
        st.sampled_from([15, 15, 900, SOURCE_SWITCH_SECONDS]),
        st.sampled_from(["read"] * 5 + ["settings changed"]),
    ),
    min_size=5,
    max_size=60,
)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
@settings(max_examples=settings().max_examples // 2)
@given(steps=STEPS, cooldown=st.sampled_from([0, 900]))
def test_no_run_of_prices_and_outages_fires_twice_without_rearming(case, steps, cooldown):
    (level,), (is_crossed, is_back) = only(*case), CASES[case]
    trigger, now, last_fired, may_fire = TokenWatchState(), 0, None, True
    # While nothing but plain readings from one source come, an alert is also owed.
    is_plain = True
    for value, source, gap, kind in [(100, "A", 0, "read"), *steps]:
        now += gap
        number = None if value is None else Decimal(value)
        if number and level.figure == "premium":
            number = (number - 100) / 2_000
        figures = {} if number is None else {level.figure: Figure(number, source, now)}
        trigger, fired = trigger.read([level], figures, now, cooldown, silent=kind != "read")
        # A restart at every step.
        trigger = tables.load_token_state(tables.dump_token_state(trigger))

        is_plain &= (source, kind) == ("A", "read") or value is None
        is_cool = last_fired is None or now - last_fired >= cooldown
        is_due = value is not None and is_crossed(value) and may_fire and is_cool
        assert bool(fired) == is_due if is_plain else is_due or not fired
        if fired:
            last_fired, may_fire = now, False
        elif value is not None and is_back(value):
            may_fire = True


@pytest.mark.parametrize(
    ("name", "typed", "kept"),
    [
        ("cap-above", "250k", "$250,000"),
        ("Cap Above", "$1,000", "$1,000"),
        ("volume_below", " 1.5 M", "$1,500,000"),
        ("price-up", "5 %", "5%"),
        ("price-up", "100,000", "100000%"),
        ("price-down", "-5", "5%"),
        ("premium-below", "\u22120.50%", "-0.5%"),
        ("premium-above", "-0", "0%"),
        ("interval", "90", "90s"),
        ("interval", "120 seconds", "2m"),
        ("cooldown", "1.5h", "90m"),
        ("cooldown", "0", "0s"),
        ("price-up", "OFF", "off"),
        ("brief", "yes", "on"),
    ],
)
def test_settings_are_read_as_people_type_them(name, typed, kept):
    assert [*Preferences().changed(name, typed).chosen.values()] == [kept]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *[
            ("price-up", each)
            for each in ("0", "0.009", "100001", "1,5", "nan", "1e3", "", "-5", ".")
        ],
        *[("cap-above", each) for each in ("0", "-5", "5%", "9" * 99)],
        ("price-down", "100"),
        ("premium-above", "51"),
        ("interval", "14s"),
        ("interval", "off"),
        ("cooldown", "8d"),
        ("colour", "red"),
    ],
)
def test_a_bad_setting_says_what_is_allowed(name, typed):
    with pytest.raises(InputError, match=r"Give |Choose from"):
        Preferences().changed(name, typed)


def test_every_preset_and_default_is_spelt_as_it_is_kept():
    for setting in SETTINGS.values():
        for value in (setting.default, *setting.presets):
            assert setting.read(value) == value
