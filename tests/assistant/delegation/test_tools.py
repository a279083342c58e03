import json

from tests.support.model_server import answer, call
from tests.support.workshop import ME
from vettorix.assistant import Assistant
from vettorix.assistant.tools.positions import position_tools


def test_a_mission_defends_a_position_only_once_approved(shop, chain, delegations, prepare):
    prepare()
    account, whole = {"account": chain.owner.address}, delegations.position(1).liquidity
    reads = ("list_owned_positions", account), ("get_delegation_status", account)
    defend = "defend_position", account | {"position_id": 1, "percent": 50}
    shop.script(call(*reads, defend), answer("It is smaller.", "e4"))
    assistant = Assistant(shop.assistant().model, position_tools(delegations))

    waiting = assistant.start(ME, "Defend position 1")
    listed, status = (json.loads(each.result) for each in waiting.evidence)
    assert (listed["total"], status["grant"]["state"]) == (2, "active")
    assert delegations.position(1).liquidity == whole

    mission = assistant.approve(ME, waiting.id, waiting.pending.code)
    assert (mission.state, mission.actions[0].outcome) == ("completed", "done")
    assert delegations.position(1).liquidity == whole // 2


def test_a_defence_is_verified_only_by_the_approved_share_with_nothing_owed():
    shows, before = position_tools(None)[-1].check.shows, {"liquidity": 100, "owed": [0, 0]}
    verdicts = [
        shows(before, {"liquidity": left, "owed": [0, owed]}, {"percent": 50})
        for left, owed in ((50, 0), (51, 0), (100, 0), (50, 1))
    ]
    assert verdicts == [True, False, False, False]
