from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vettorix.errors import InputError
from vettorix.infra.formats import (
    format_percent,
)
from vettorix.market import premium
from vettorix.market.records import Announcement

AMOUNTS = st.decimals("0.0001", "1000000", places=4)


def test_crwd_after_its_split_is_a_percent_under_and_not_three_times_over():
    found = premium(Decimal("990.095"), Decimal(250), Decimal(4))
    assert (found, format_percent(found)) == (Decimal("-0.009905"), "-0.99%")


@given(AMOUNTS, AMOUNTS, AMOUNTS, st.integers(2, 50))
def test_a_split_leaves_the_premium_alone(pool, share, multiplier, ratio):
    assert premium(pool, share * ratio, multiplier) == premium(pool, share, multiplier * ratio)
    assert premium(share * multiplier, share, multiplier) == 0


def test_the_callers_precision_does_not_matter():
    with localcontext(prec=2):
        assert premium(Decimal("990.095"), 250, "4") == Decimal("-0.009905")


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("bad", [0, -1, 1.5, None, True, "NaN", "Infinity", "x", "1e999999"])
def test_what_is_no_price_is_refused_by_name(place, bad):
    given = [Decimal(1)] * 3
    given[place] = bad
    with pytest.raises(InputError, match=("pool_price", "share_price", "multiplier")[place]):
        premium(*given)


@pytest.mark.parametrize(
    ("kind", "ratio", "text"),
    [
        ("split", "0.25", "split 1:4"),
        ("split", "3", "split 3:1"),
        ("stock dividend", "1.08", "stock dividend of 8%"),
    ],
)
def test_an_announcement_is_described_with_its_terms(kind, ratio, text):
    told = Announcement(symbol="A", kind=kind, day=None, ratio=Decimal(ratio), source="s", at=0)
    assert told.description == text
