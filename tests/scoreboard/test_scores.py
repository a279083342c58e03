"""The scripted agents' scores, against books that were kept as they traded."""

import math
import warnings

import numpy as np
import pytest

from tests.support.season import HOSTILE
from vettorix.chain import Attempts
from vettorix.scoreboard.scores import Scoreboard

with warnings.catch_warnings(action="ignore"):
    import empyrical

KEPT = ["trader", "donor", "dead", "quashed", "gifted", "depositor", "rebound"]


@pytest.fixture(scope="module")
def board(played):
    return Scoreboard.read(played.index)


@pytest.fixture(scope="module")
def scores(played, board):
    by_key = {each.subject.key: each for each in board.scores}
    return {name: by_key[key] for name, key in played.keys.items()}


def near(value):
    """Each amount is rounded to a hundred-millionth of a dollar, on a stake of two."""
    return pytest.approx(value, abs=2e-7)


def total(returns):
    return math.prod(1 + each for each in returns) - 1


@pytest.mark.parametrize("name", KEPT)
def test_a_record_equals_its_book(played, scores, name):
    record, book = scores[name].record, played.books[name]
    seconds = book.end - book.start
    assert [each.net for each in record.periods] == near(book.net)
    assert [each.gross for each in record.periods] == near(book.gross)
    assert (record.net_return, record.gross_return) == near((total(book.net), total(book.gross)))
    assert record.alpha == near(total(book.net) - total(book.market))
    assert (record.nav / 1e8, record.totals.gas / 1e8) == near((float(book.nav), float(book.gas)))
    assert record.slippage / 1e8 == near(float(sum(lost for _, lost, _ in book.fills)))
    assert record.turnover == near(float(sum(f[0] for f in book.fills) * seconds / book.capital))
    assert record.time_in_market == book.in_market / seconds
    assert len(record.fills) == len(book.fills)
    assert record.max_drawdown == near(-empyrical.max_drawdown(np.array(book.net)))


def test_the_ratios_equal_empyricals(played, scores):
    record, book = scores["trader"].record, played.books["trader"]
    yearly = len(book.net) * 365.25 * 86_400 / (book.end - book.start)
    ours = np.array([each.net for each in record.periods])
    assert record.sharpe == pytest.approx(empyrical.sharpe_ratio(ours, annualization=yearly))
    assert record.max_drawdown == pytest.approx(-empyrical.max_drawdown(ours))

    net, market = np.array(book.net), np.array(book.market)
    sharpe = empyrical.sharpe_ratio(net, annualization=yearly)
    information = empyrical.excess_sharpe(net, market) * math.sqrt(yearly)
    assert (record.sharpe, record.information_ratio) == pytest.approx((sharpe, information), 1e-4)
    sizes, lost, worth = np.array(book.fills, dtype=float).T
    slope = np.polyfit(np.log10(sizes), lost / worth * 1e4, 1)[0]
    assert record.capacity_decay == pytest.approx(slope, abs=0.01)


def test_too_few_trades_give_no_ratio(scores):
    record = scores["depositor"].record
    assert len(record.periods) > 2
    assert (record.sharpe, record.information_ratio, record.capacity_decay) == (None, None, None)


def test_a_donation_is_no_profit_and_a_split_is_no_gain(played, scores):
    record, book = scores["donor"].record, played.books["donor"]
    assert record.totals.paid_in == 7 * 10**8
    assert record.profit / 1e8 == near(float(book.nav - 7 - book.gas))
    assert abs(record.gross_return) < 0.02
    (bought,), (held, _) = record.fills, record.holdings
    assert (bought.shares, held.shares) == (held.raw, 4 * held.raw)


def test_the_dead_stay_listed_and_ranked(played, board, scores):
    dead, quashed = scores["dead"], scores["quashed"]
    assert (dead.record.net_return, dead.record.nav) == (0, 2 * 10**8)
    assert dead.record.alpha < 0
    assert (quashed.subject.status, quashed.record.periods[-1].end) == (
        "settled",
        played.books["quashed"].end,
    )
    ranked = sorted(KEPT, key=lambda name: -round(total(played.books[name].net), 9))
    assert [each.subject.key for each in board.scores[:7]] == [played.keys[n] for n in ranked]
    assert len(board.scores) == len(played.keys)


def test_an_account_carries_its_exam(played, board, scores):
    exam, stage = scores["trader"].subject.exam, played.stage
    assert (exam.score_bps, exam.attempts) == (180, Attempts(3, 3, 3))
    assert exam.attempts == stage.desk.attempts(scores["trader"].subject.owner)
    assert board.exams == stage.desk.exam_count()


@pytest.mark.parametrize(
    ("name", "flaw", "words"),
    [
        ("twin", "shared_wallet", "with agent-3"),
        ("other twin", "shared_wallet", "with agent-2"),
        ("ghost", "no_capital", "never held"),
    ],
)
def test_the_unscoreable_stay_listed_with_their_reason(scores, name, flaw, words):
    assert (scores[name].record, scores[name].flaw) == (None, flaw)
    assert words in scores[name].reason


def test_selling_an_identity_clears_its_wallet(played, scores):
    ghost = scores["ghost"].subject
    assert (ghost.status, ghost.uri) == ("unbound", HOSTILE)
    assert ghost.owner == played.stage.stranger.address.lower()
