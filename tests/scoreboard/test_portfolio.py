"""Attribution, flows and prices, on records small enough to work out on paper."""

import pytest
from eth_abi import abi
from pytest import approx  # noqa: PT013

from tests.support.paper_index import AT, START, PaperIndex
from vettorix.chain.bindings.desk import Funded
from vettorix.chain.bindings.vault import Filed
from vettorix.scoreboard.accounting import metrics
from vettorix.scoreboard.index import rows

DAY = 24 * 60


@pytest.fixture
def paper(tmp_path):
    index = PaperIndex(tmp_path / "index.sqlite")
    index.transaction(0).move("USDG", 1_000)
    return index


def test_the_ratios_of_four_days():
    net, market = [0.01, -0.02, 0.03, 0.005], [0.005, -0.01, 0.01, 0]
    excess = [ours - spy for ours, spy in zip(net, market, strict=True)]
    assert (metrics.compound(net), metrics.compound(market)) == approx((0.02459147, 0.0048995))
    assert metrics.annual_ratio(net, 4 * 86_400) == approx(5.808282)
    assert metrics.annual_ratio(excess, 4 * 86_400) == approx(7.802243)
    assert metrics.max_drawdown(net) == approx(0.02)


@pytest.mark.parametrize("returns", [[], [0.01], [0.1 + 0.2, 0.3, 0.3]])
def test_no_spread_gives_no_ratio(returns):
    assert metrics.annual_ratio(returns, 86_400) is None


def test_slippage_and_gas_of_one_buy(paper):
    paper.transaction(5, gas=200_000).trade("NVDA", 0.5, 100.25)
    record = paper.score().record
    assert (record.fills[0].slippage_bps, record.slippage, record.totals.gas) == (25, 25e6, 96e4)
    assert (record.net_return, record.gross_return) == approx((-0.2596 / 1_000, 0))


def test_gas_that_another_key_paid_is_shown_and_not_charged(paper):
    paper.transaction(5, gas=200_000, sender="other").trade("NVDA", 0.5, 100)
    record = paper.score().record
    assert (record.net_return, record.totals.gas, record.totals.unassigned_gas) == (0, 0, 96e4)


def test_a_late_deposit_does_not_magnify_a_cost(tmp_path):
    """Modified Dietz would take this loss of 0.3% for 18%."""
    paper = PaperIndex(tmp_path / "index.sqlite")
    paper.transaction(59).move("USDG", 1_000).trade("NVDA", 4.985, 1_000)
    assert paper.score().record.net_return == approx(-0.003)


def test_neither_a_withdrawal_nor_a_loan_hides_a_loss(paper):
    paper.transaction(1).move("USDG", 10**6).trade("NVDA", 1, 300).move("USDG", -(10**6))
    paper.transaction(2).trade("NVDA", -1, -200).move("USDG", -900)
    record = paper.score(3 * 60).record
    assert (record.net_return, record.nav, record.profit) == (approx(-0.1), 0, -100 * 10**8)
    assert len(record.periods) == 1


def test_weth_and_usdg_are_each_at_their_own_feed(paper):
    paper.transaction(1).move("WETH", 1).trade("NVDA", 6, 0.5, "WETH")
    paper.price("WETH", 30, 2_600)
    paper.price("USDG", 30, 0.99)
    record = paper.score().record
    assert (record.nav, record.net_return) == (3_490 * 10**8, approx(3_490 / 3_400 - 1))


def test_a_stock_with_no_feed_is_a_flow_while_most_volume_has_one(paper):
    paper.transaction(1).trade("GME", 4, 100).trade("NVDA", 1.5, 300)
    paper.transaction(2).trade("GME", -3, -200)
    record = paper.score().record
    assert (record.net_return, record.nav, record.holdings[0].value) == (0, 1_100 * 10**8, None)


def test_two_swaps_are_told_apart_by_their_amounts(paper):
    paper.transaction(1).swap("NVDA", 1, 999, pool="other").trade("NVDA", 1, 201).trade(
        "NVDA", 2, 404
    )
    assert [each.slippage_bps for each in paper.score().record.fills] == [50, 100]


@pytest.mark.parametrize(
    ("write", "flaw"),
    [
        (lambda p: p.move("NVDA", 1).move("USDG", -200), "unattributed"),
        (lambda p: p.move("GME", 1).move("USDG", -200), "unattributed"),
        (lambda p: p.trade("NVDA", 1, 200).transaction(2).move("NVDA", -1), "unattributed"),
        (lambda p: p.move("NVDA", 0.9).move("USDG", -200).swap("NVDA", 1, 200), "mismatched"),
        (lambda p: p.move("NVDA", -1).move("USDG", -200).swap("NVDA", 1, 200), "mismatched"),
        (lambda p: p.move("NVDA", 1).move("USDG", -250).swap("NVDA", 1, 200), "mismatched"),
        (lambda p: p.move("NVDA", 12).swap("NVDA", 12, 1, "WETH"), "mismatched"),
        (lambda p: p.trade("GME", 1, 201).trade("NVDA", 1, 200), "uncovered"),
        (lambda p: p.trade("NVDA", -1, -200), "negative_balance"),
        (lambda p: p.trade("NVDA", 1, 200).price("NVDA", 9, 0), "unpriced"),
        (lambda p: p.trade("NVDA", 1, 200).price("NVDA", 9, 200 * 10**8), "unpriced"),
    ],
)
def test_what_cannot_be_accounted_for_gives_no_score(paper, write, flaw):
    write(paper.transaction(1))
    score = paper.score()
    assert (score.record, score.flaw) == (None, flaw)


def test_a_silent_feed_gives_no_price_and_a_silent_benchmark_no_alpha(paper, tmp_path):
    paper.price("USDG", 3 * DAY, 1)
    record = paper.score(6 * DAY).record
    assert (record.net_return, record.alpha) == (0, None)
    paper.path = tmp_path / "later.sqlite"
    assert "USDG gives no price" in paper.score(9 * DAY).reason


def test_the_lowest_phase_prices_while_it_is_alive(paper):
    paper.transaction(1).trade("NVDA", 1, 200)
    paper.price("NVDA", 30, 300, phase=2)
    paper.price("NVDA", 26 * 60 - 30, 400, phase=2)
    changes = [
        (n, each.net) for n, each in enumerate(paper.score(27 * 60).record.periods) if each.net
    ]
    assert changes == [(25, approx(0.2))]


@pytest.mark.parametrize("cleared", [b"", bytes(20), bytes(32)])
def test_an_unbound_stretch_is_not_scored(paper, cleared):
    paper.transaction(1).trade("NVDA", 5, 1_000)
    paper.price("NVDA", 5, 220)
    paper.transaction(10).bind(cleared)
    paper.price("NVDA", 15, 440)
    paper.transaction(20).bind(bytes.fromhex(AT["wallet"][2:]).rjust(32, b"\0"))
    paper.price("NVDA", 25, 220)
    score = paper.score()
    assert (score.record.net_return, len(score.subject.tenures)) == (approx(1.1 * 0.5 - 1), 2)
    assert score.record.profit == -1_000 * 10**8


def fund(paper, expiry):
    topics = ["0x" + Funded.topics()[0].hex(), 7, AT["wallet"], AT["other"]]
    paper.transaction(0).event("desk", topics, abi.encode(["uint256"] * 2, [1, expiry]))


def test_an_accounts_record_ends_at_its_expiry(paper):
    fund(paper, paper.found.blocks[0].time + 90 * 60)
    paper.transaction(1).trade("NVDA", 5, 1_000)
    paper.price("NVDA", 80, 210)
    paper.price("NVDA", 100, 100)
    paper.transaction(120).move("NVDA", -5, "desk")
    score = paper.score(DAY)
    assert (score.subject.key, score.subject.status) == ("account-7", "expired")
    assert score.record.net_return == approx(0.05)


def test_a_vault_that_traded_a_stock_off_the_roster_is_not_scored(paper):
    fund(paper, 2**40)
    topics = ["0x" + Filed.topics()[0].hex(), 1, AT["USDG"], AT["other"]]
    data = abi.encode(["uint256"] * 6 + ["string"], [1] * 6 + [""])
    paper.transaction(1).move("USDG", -500, "pool").event("wallet", topics, data)
    assert {s.subject.key: s.flaw for s in paper.board(60).scores}["account-7"] == "unlisted"


def share_wallet(paper):
    paper.event("registry", [rows.REGISTERED, 1, AT["wallet"]], abi.encode(["string"], ["b"]))
    for value in (bytes.fromhex(AT["wallet"][2:]), b""):
        data = abi.encode(["string", "bytes"], ["agentWallet", value])
        paper.event("registry", [rows.METADATA_SET, 1, rows.AGENT_WALLET], data)


@pytest.mark.parametrize(
    ("write", "flaw", "minute"),
    [
        (lambda p: p.move("NVDA", -0.000001), "unattributed", 70),
        (share_wallet, "shared_wallet", 70),
        (lambda p: p.price("NVDA", 130, 0), "unpriced", 120),
    ],
)
def test_a_flaw_does_not_erase_the_loss_before_it(paper, write, flaw, minute):
    paper.transaction(1).trade("NVDA", 5, 1_000)
    paper.price("NVDA", 30, 100)
    write(paper.transaction(70))
    paper.price("NVDA", 200, 400)
    board = paper.board(DAY)
    score = board.scores[0]
    assert (score.record, score.flaw) == (None, flaw)
    assert board.to_dict()["scores"][0]["unscoreable"]["standing"] == {
        "time": START + 60 * minute,
        "netReturn": -0.5,
        "profit": str(-500 * 10**8),
    }
    assert str(score.partial_result).endswith("made -50.00% (-$500.00).")


@pytest.mark.parametrize(
    ("write", "fee", "paid_out"),
    [
        (lambda p: p.trade("NVDA", 4.5, 900).move("USDG", -90), 90, 0),
        (lambda p: p.trade("NVDA", 4.5, 900).move("USDG", -91), 0, 91),
        (lambda p: p.move("USDG", -1_000).move("WETH", 0.25), 400, 0),
        (lambda p: p.move("USDG", -1_000).move("WETH", 0.005), 0, 988),
    ],
)
def test_a_cost_paid_in_cash_is_no_withdrawal(paper, write, fee, paid_out):
    write(paper.transaction(1))
    record = paper.score().record
    assert (record.net_return, record.gross_return) == approx((-fee / 1_000, 0))
    assert (record.profit, record.slippage) == (-fee * 10**8, fee * 10**8)
    assert record.totals.paid_out == paid_out * 10**8


@pytest.mark.parametrize("stranger", [False, True])
def test_gas_on_a_last_cent_ruins_no_record(paper, stranger):
    paper.transaction(1).move("USDG", -1_000 if stranger else -999.98)
    paper.transaction(2, gas=500_000).move("USDG", 0 if stranger else -0.02)
    paper.transaction(3, sender="other").move("USDG", 0.01 if stranger else 0)
    assert paper.score().record.net_return == approx(0 if stranger else -0.024 / 10)


def test_a_gain_on_cents_does_not_outrank_a_loss_of_real_money(tmp_path):
    paper = PaperIndex(tmp_path / "index.sqlite")
    paper.transaction(0).move("USDG", 0.02).trade("NVDA", 0.0001, 0.02)
    paper.price("NVDA", 1, 20_000)
    paper.transaction(2).move("USDG", 1_000).trade("NVDA", 0.05, 1_000)
    paper.price("NVDA", 30, 10_000)
    record = paper.score().record
    assert record.net_return > 40
    assert record.ranked_return == approx(-499.02 / 1_000.02)


@pytest.mark.parametrize(
    ("size", "hours", "has_ratio"), [(2, 6, True), (0.2, 6, False), (2, 5, False)]
)
def test_a_ratio_needs_ten_real_trades_and_six_hours(paper, size, hours, has_ratio):
    paper.transaction(1).trade("NVDA", 4, 800)
    for _ in range(9):
        paper.transaction(2).trade("NVDA", size / 200, size)
    paper.price("NVDA", 30, 201)
    assert (paper.score(60 * hours).record.sharpe is not None) == has_ratio
