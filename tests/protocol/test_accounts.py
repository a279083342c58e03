"""Amounts, the profit split and the TWAP floor. tests/parity holds them to the contracts."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vettorix import Refusal, Terms, Writ
from vettorix.errors import InputError
from vettorix.infra.formats import format_units
from vettorix.protocol import Split, split, twap
from vettorix.protocol.amounts import to_units


@pytest.mark.parametrize(
    ("amount", "units"),
    [
        *[(text, 1_500_000) for text in ("1.50", " 1.5 ", "$1.50", "1.5 usdg", "01.500000000")],
        (Decimal("15E-1"), 1_500_000),
        ("1,000,000", 10**12),
        (".000001", 1),
        ("1,234.", 1_234_000_000),
    ],
)
def test_amounts_are_read_as_people_write_them(amount, units):
    assert to_units(amount, 6, "USDG") == units


@pytest.mark.parametrize(
    ("amount", "message"),
    [
        (1.5, 'is a float, which cannot hold money exactly. Write "1.5"'),
        (2_000_000, "could be USDG or raw units"),
        ("0.0000001", "finer than USDG's 6 decimals"),
        *[
            (amount, "is not an amount of USDG")
            for amount in (
                "",
                ".",
                "-1",
                "1,50",
                "1,500",
                "0,500",
                "1e6",
                "1 NVDA",
                "9" * 200,
                True,
                None,
            )
        ],
        *[(Decimal(text), "is not an amount") for text in ("NaN", "Infinity", "1e999999")],
    ],
)
def test_an_amount_is_never_rounded_or_guessed(amount, message):
    with pytest.raises(InputError, match=message):
        to_units(amount, 6, "USDG")


@given(st.integers(0, 2**256), st.sampled_from([0, 6, 18]))
def test_amounts_are_written_exactly(units, decimals):
    assert to_units(format_units(units, decimals), decimals, "X") == units


@pytest.mark.parametrize(
    ("balance", "expected"),
    [
        (2_500_000, Split(profit=500_000, payee=400_000, firm=2_100_000)),
        (2_000_001, Split(profit=1, payee=0, firm=2_000_001)),
        (1_900_000, Split(profit=0, payee=0, firm=1_900_000)),
    ],
)
def test_the_payee_shares_only_profit_and_the_firm_keeps_the_rounding(balance, expected):
    assert split(balance) == expected


def test_a_negative_mean_tick_rounds_down_once():
    assert twap.mean_tick(-62_949_901, 300) == -209_834
    assert twap.mean_tick(-62_949_900, 300) == -209_833


def test_the_floor_is_the_mean_price_less_the_fee_and_the_guard():
    assert twap.convert(0, 2_000_000, zero_for_one=True) == 2_000_000
    assert twap.expected_and_floor(2_000_000, 3_000, 100) == (1_994_000, 1_974_060)


def test_the_default_writ_covers_the_session_in_both_seasons_for_seven_days():
    writ = Writ.under(Terms(), funded_at=0)
    open_hours = [hour for hour in range(24) if not writ.check_active(hour * 3_600)]
    assert open_hours == list(range(13, 21))
    assert writ.check_active(7 * 86_400 - 1) is Refusal.OFF_HOURS
    assert writ.check_active(7 * 86_400) is Refusal.EXPIRED
