"""A Desk's terms, as Python gives them and as people write them in a file."""

import pytest

from vettorix import Terms
from vettorix.errors import InputError
from vettorix.infra.formats import format_duration
from vettorix.protocol import GuardTerms

USDG = 10**6


def test_terms_report_every_fault():
    with pytest.raises(InputError) as caught:
        Terms(pool_days=2, payee_bps=10_001, stake=2.0, active_to=13)
    named = [line.split()[1] for line in str(caught.value).splitlines()[1:]]
    assert named == ["pool_days", "payee_bps", "stake", "active_to"]


@pytest.mark.parametrize(
    ("terms", "caps"),
    [
        (Terms(), (4 * USDG, 24 * USDG)),
        (Terms(stake=10_000 * USDG), (20_000 * USDG, 120_000 * USDG)),
        (Terms.from_dict({"stake": 10_000_000_000}), (20_000 * USDG, 120_000 * USDG)),
        (Terms.from_dict({"stake": "100 USDG", "maxPerTrade": "$50"}), (50 * USDG, 1_200 * USDG)),
        (Terms(stake=2**96 - 1), (2**96 - 1, 2**96 - 1)),
    ],
)
def test_a_cap_that_is_not_given_follows_the_stake(terms, caps):
    assert (terms.max_per_trade, terms.max_per_day) == caps


@pytest.mark.parametrize(
    "stake",
    [
        *("10000 USDG", " 10,000.00 usdg ", "$10000", "10000USDG"),
        *(10_000_000_000, 10_000_000_000.0, 1e10, "10000000000"),
    ],
)
def test_a_stake_is_read_as_people_write_it(stake):
    assert Terms.from_dict({"stake": stake}).stake == 10_000 * USDG


@pytest.mark.parametrize("key", ["stake", "maxPerTrade", "maxPerDay"])
@pytest.mark.parametrize("amount", [10_000, "10000", 10_000.0])
def test_a_small_bare_amount_is_refused_with_both_readings(key, amount):
    with pytest.raises(InputError) as caught:
        Terms.from_dict({key: amount})
    assert str(caught.value).startswith(f"{key} is 10000, which could mean 10,000 USDG")
    assert 'Write "10000 USDG" or "0.01 USDG".' in str(caught.value)


def test_a_small_stake_can_be_asked_for_with_its_unit():
    assert Terms.from_dict({"stake": "0.01 USDG"}).stake == 10_000
    assert Terms.from_dict({"stake": 100_000}).stake == 100_000


def test_other_terms_take_numbers_as_rules_do_and_basis_points_take_a_percentage():
    given = {"seats": "3", "poolDays": 10.0, "payeeBps": "75%", "worstSessionBps": "-1.5 %"}
    terms = Terms(seats=3, pool_days=10, payee_bps=7_500, worst_session_bps=-150)
    assert Terms.from_dict(given) == terms


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"stake": 2.5}, 'stake is 2.5; allowed: .* an amount such as "10000 USDG"'),
        ({"stake": "1,500 USDG"}, 'stake: "1,500 USDG" is not an amount'),
        ({"stake": "0.0000001 USDG"}, "finer than USDG's 6 decimals"),
        ({"stake": "0 USDG"}, "stake is 0;"),
        ({"stake": "10000 ETH"}, 'stake is "10000 ETH";'),
        ({"stake": "1e999999999"}, "stake is"),
        ({"stake": True}, "stake is True;"),
        ({"seats": "5%"}, 'seats is "5%";'),
        ({"lossLimitBps": 0.05}, "lossLimitBps is 0.05; allowed: a whole number from 1 to 10,000"),
        ({"graceSeconds": None}, "graceSeconds is None;"),
        ({"maxPerTrade": "30 USDG"}, "30.00 USDG; allowed: at most maxPerDay, which is 24.00 USDG"),
    ],
)
def test_a_wrong_term_is_named_with_its_cause(document, cause):
    with pytest.raises(InputError, match=cause):
        Terms.from_dict(document)


def test_the_json_form_holds_the_guard_terms_too():
    terms = Terms(guard=GuardTerms(loss_limit_bps=333, feed_band_bps=50, grace_seconds=60))
    assert Terms.from_dict(terms.to_dict()) == terms
    assert (terms.to_dict()["lossLimitBps"], terms.floor) == (333, 1_933_400)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0 seconds"), (61, "1 minute 1 second"), (86_460, "1 day"), (273_659, "3 days 4 hours")],
)
def test_a_duration_is_written_in_its_two_largest_units(seconds, text):
    assert format_duration(seconds) == text
