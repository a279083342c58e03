import attrs
import pytest

from tests.support.markets import make_rules
from tests.support.stage import ANY_RULES_PASS
from vettorix.chain import Status
from vettorix.errors import BusyError, InputError
from vettorix.roles import RelayLimits
from vettorix.web.sandbox_service import SandboxDeskService


@pytest.mark.campaign
def test_one_term_is_played_at_a_time_and_only_for_a_pass_of_its_own_agent(simulated):
    terms = attrs.evolve(ANY_RULES_PASS, term_seconds=86_400)
    service = SandboxDeskService(simulated, "2026-11-30T12:00Z", terms, RelayLimits(), 0)
    world = service.world
    for size, agent in ((10, world.agent), (20, world.agent), (30, world.stranger)):
        service.submit(make_rules(size_pct=size), agent.address, world.payee.address, "a", 0)
    with pytest.raises(InputError, match="is committed, so it cannot be funded"):
        service.play_term(1)
    service.run_due_jobs()
    with pytest.raises(InputError, match="no key of the sandbox"):
        service.play_term(3)

    service.play_term(1)
    service.play_term(1)
    with pytest.raises(BusyError, match="exam 1 is running"):
        service.play_term(2)
    service.run_due_jobs()
    assert [e.status for e in service.exam_page(None).exams] == [
        *[Status.PASSED] * 2,
        Status.SETTLED,
    ]
    assert "prices have run out" in service.why_unplayable(world.desk.exam(2))
    with pytest.raises(InputError, match="prices have run out"):
        service.play_term(2)
