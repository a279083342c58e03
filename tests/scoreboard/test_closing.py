"""An account that ends with stock, which the Desk sells after its record is over."""

from tests.support.chains import passed_exam
from tests.support.indexes import sync
from vettorix.scoreboard.scores import Scoreboard


def test_a_sale_after_settlement_is_in_the_settlement_and_not_among_the_agents_trades(
    stage, tmp_path
):
    stage.script(NVDA=[(40, 220)])
    stage.at(30)
    vault = stage.desk.using(stage.firm).fund(passed_exam(stage)).using(stage.agent)
    vault.execute(vault.quote(buy="NVDA", usdg="2"))
    stage.at(50)
    stage.desk.using(stage.firm).quash(1)
    stage.world.travel_to(stage.desk.closing(1).grace_ends_at)
    assert stage.desk.settle(1).balance == 0
    proceeds = stage.desk.close(1, "NVDA").proceeds

    sync(stage.network, tmp_path / "index.sqlite")
    (score,) = Scoreboard.read(tmp_path / "index.sqlite").to_dict()["scores"]
    share = (proceeds - 2_000_000) * 8 // 10
    assert score["settlement"] == {"balance": str(proceeds), "payeeShare": str(share)}
    assert (score["status"], score["record"]["trades"], share > 0) == ("settled", 1, True)
