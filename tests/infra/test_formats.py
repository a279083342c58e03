from decimal import Decimal

import pytest

from vettorix.infra import formats


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (formats.format_usd_price, Decimal("0.00002195"), "$0.00002195"),
        (formats.format_usd_price, Decimal("1009.951"), "$1,009.95"),
        (formats.format_usd_compact, Decimal("5844226.06"), "$5.84M"),
        (formats.format_usd, -1_250_000_000, "-$12.50"),
        (formats.format_usd, 201_230_000, "$2.0123"),
        (formats.format_usd, 0, "$0.00"),
        (formats.format_percent, Decimal("-0.00000001"), "0.00%"),
        (formats.format_percent, 0.0104, "+1.04%"),
        (formats.format_percent, -0.5, "-50.00%"),
        (formats.format_percent, Decimal("1e12"), "+1.00e+14%"),
        (formats.format_percent, None, "\N{EN DASH}"),
        (formats.format_number, -0.001, "0.00"),
        (formats.format_amount, Decimal("1e-18"), "1.000e-18"),
        (formats.format_amount, Decimal(100), "100"),
    ],
)
def test_numbers_are_written_for_people(write, value, text):
    assert write(value) == text
