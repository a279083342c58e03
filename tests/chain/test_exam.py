import pytest
from attrs import evolve

from vettorix.chain import Account, Awaiting, Exam, Status
from vettorix.chain.contracts.exam import is_exam_id, parse_exam_id
from vettorix.errors import InputError

WEEK = 7 * 86_400
NOBODY = "0x" + "11" * 20
EXAM = Exam(1, Status.COMMITTED, b"", NOBODY, NOBODY, NOBODY, 0, 5, 0, True, None, None, None)
ACCOUNT = Account(NOBODY, expiry=2 * WEEK, quashed=False, balance=None, payee_share=None)


@pytest.mark.parametrize(
    ("status", "account", "now", "awaits"),
    [
        (Status.COMMITTED, None, WEEK - 1, Awaiting.DRAW),
        (Status.COMMITTED, None, WEEK, Awaiting.NOTHING),
        (Status.DRAWN, None, WEEK, Awaiting.GRADE),
        (Status.FAILED, None, 0, Awaiting.NOTHING),
        (Status.PASSED, None, WEEK, Awaiting.FUNDING),
        (Status.FUNDED, ACCOUNT, 2 * WEEK - 1, Awaiting.EXPIRY),
        (Status.FUNDED, ACCOUNT, 2 * WEEK, Awaiting.SETTLEMENT),
        (Status.FUNDED, evolve(ACCOUNT, quashed=True), 0, Awaiting.SETTLEMENT),
        (Status.SETTLED, ACCOUNT, 0, Awaiting.NOTHING),
    ],
)
def test_what_an_exam_awaits(status, account, now, awaits):
    assert evolve(EXAM, status=status, account=account).awaits(now) is awaits


@pytest.mark.parametrize("text", ["7", "#7", " 007\n"])
def test_an_id_is_read_as_people_type_it(text):
    assert (is_exam_id(text), parse_exam_id(text)) == (True, 7)


@pytest.mark.parametrize("text", ["", "0", "-1", "7.0", "\u0667", "0x7", str(2**53), "9" * 5_000])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="is not an exam's id"):
        parse_exam_id(text)
