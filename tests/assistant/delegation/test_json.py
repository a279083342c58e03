"""The JSON that `vettorix delegate --json` prints, in which large integers are text."""

from vettorix.assistant.delegation import Defence, DefencePlan, LiquidityPosition
from vettorix.assistant.delegation.grant import GrantMethod
from vettorix.assistant.delegation.positions import PoolToken
from vettorix.assistant.delegation.status import GrantState, GrantStatus, MethodUsage

ADDRESS = "0x" + "11" * 20
POSITION = LiquidityPosition(
    id=2**70,
    owner=ADDRESS,
    assets=(PoolToken(ADDRESS, "USDG", 6), PoolToken(ADDRESS, None, None)),
    fee=500,
    tick_lower=-10,
    tick_upper=10,
    liquidity=0,
    owed=(1, 2),
    root_price=2**96,
)
POSITION_JSON = {
    "id": "1180591620717411303424",
    "owner": ADDRESS,
    "fee": 500,
    "tickLower": -10,
    "tickUpper": 10,
    "inRange": True,
    "liquidity": "0",
    "tokens": [
        {"address": ADDRESS, "symbol": "USDG", "decimals": 6, "amount": "0", "owed": "1"},
        {"address": ADDRESS, "symbol": None, "decimals": None, "amount": "0", "owed": "2"},
    ],
}


def test_a_plan_and_its_defence():
    assert DefencePlan(position=POSITION, percent=50, slippage_bps=100, deadline=9).to_dict() == {
        "position": POSITION_JSON,
        "percent": 50,
        "liquidity": "0",
        "expected": ["0", "0"],
        "minimum": ["0", "0"],
        "slippageBps": 100,
        "deadline": 9,
    }
    defence = Defence(transaction_hash=b"\x01", paid=(3, 4), before=POSITION, after=POSITION)
    assert defence.to_dict() == {
        "transaction": "0x01",
        "verified": False,
        "paid": ["3", "4"],
        "before": POSITION_JSON,
        "after": POSITION_JSON,
    }


def test_a_grant():
    grant = GrantStatus(
        state=GrantState.ACTIVE,
        session=ADDRESS,
        session_balance=5,
        position=None,
        expiry=9,
        max_calls=3,
        methods={GrantMethod.COLLECT: MethodUsage(2, False)},
        positions=(1, 2),
        spent_positions=(2,),
    )
    assert grant.to_dict() == {
        "state": "active",
        "session": ADDRESS,
        "sessionBalance": "5",
        "position": None,
        "positions": ["1", "2"],
        "spentPositions": ["2"],
        "expiry": 9,
        "maxCalls": 3,
        "methods": {"collect": {"callsUsed": 2, "disabled": False}},
    }
