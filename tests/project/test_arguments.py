"""An argument of the wrong type gets a sentence, before anything is sent."""

import inspect
import threading

import pytest

from tests.support.paths import ROOT
from vettorix import (
    Desk,
    Draw,
    Engine,
    Filed,
    Fill,
    LiveEngine,
    Round,
    Rounds,
    Rules,
    Sandbox,
    Session,
    Terms,
    Vault,
    erc8056,
    lab,
    roles,
)
from vettorix.chain import Feeds, Node, key_from_environment, key_from_keystore
from vettorix.chain.bindings.desk import Committed
from vettorix.errors import InputError
from vettorix.lab.search import Space, search
from vettorix.protocol import GuardTerms, split, trading_days

PATH = ROOT / "examples" / "rules.json"
RULES = Rules.load(PATH)
DAY, SEED = "2026-10-20", bytes(32)


class Wrong:
    """Of no type that anything takes."""


def call(function, *arguments, **options):
    """A function beside good arguments, each of which is spoilt in turn."""
    return function, inspect.signature(function).bind(*arguments, **options)


def spoilt(calls, wrong):
    for function, good in calls:
        for name, value in good.arguments.items():
            bad = inspect.BoundArguments(good.signature, dict(good.arguments))
            is_many = good.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            bad.arguments[name] = (wrong,) * len(value) if is_many else wrong
            yield f"{function.__qualname__}({name})", function, bad


def not_refused(calls):
    found = {}
    for place, function, bad in spoilt(calls, Wrong()):
        try:
            found[place] = result = function(*bad.args, **bad.kwargs)
            if inspect.isgenerator(result):
                next(result, None)
        except InputError:
            found.pop(place, None)
        except (AttributeError, TypeError) as error:
            found[place] = error
    return found


def buying():
    live = Engine(RULES).live(DAY)
    live.on_round("NVDA", 200 * 10**8, live.session.open)
    return live, *live.on_round("NVDA", 197 * 10**8, live.session.open + 1)


def pure_calls(rounds):
    engine, session, (live, order) = Engine(RULES), Session.on(DAY), buying()
    options = {"terms": Terms(), "costs": lab.Costs()}
    history = erc8056.MultiplierHistory([])
    space = Space.of(entry_pct=1, take_profit_pct=1, stop_pct=1)
    return [
        call(Rules.load, PATH),
        call(Rules.parse, RULES.canonical),
        call(Terms, stake=1, active_from=1),
        call(Terms.from_dict, {}),
        call(Draw, SEED, DAY, terms=Terms()),
        call(Draw.from_block, SEED, 1, DAY, terms=Terms()),
        call(Session.on, DAY),
        call(Session.last_closed, session.close),
        call(trading_days, DAY, DAY),
        call(split, 1, terms=Terms()),
        call(Engine, RULES, terms=Terms()),
        call(engine.replay, rounds, DAY),
        call(engine.live, DAY, cash=1, flatten_at=session.close, stale_after=1),
        call(LiveEngine, RULES, DAY),
        call(LiveEngine.restore, live.save()),
        call(live.on_round, "NVDA", 1, 1, round_id=1),
        call(live.on_clock, 1),
        call(live.filled, order, Fill(order.price)),
        call(live.rejected, order),
        call(Rounds, {}, read_at=0),
        call(Rounds.from_files, PATH),
        call(Rounds.simulated, 1, symbols=["NVDA"], until="2026-01-05"),
        call(rounds.history, "NVDA"),
        call(rounds.tape, "NVDA", DAY),
        call(rounds.gap, "NVDA", session),
        call(rounds.sessions, ["NVDA"]),
        call(rounds.last_session, ["NVDA"]),
        call(lab.Costs, fees={}, slippage_bps=0, gas=0),
        call(lab.practice, RULES, rounds, DAY, **options),
        call(lab.odds, RULES, rounds, DAY, **options),
        call(Space.of, when="drop", entry_pct=1),
        call(
            search,
            rounds,
            [["NVDA"]],
            [50],
            DAY,
            space=space,
            rank="odds",
            top=1,
            held_out=[],
            shuffles=0,
            executor=None,
            fast=False,
            on_progress=max,
            **options,
        ),
        call(erc8056.value, 1, 1, decimals=8),
        call(erc8056.MultiplierHistory, []),
        call(history.at, 1),
        call(history.pending, 1),
        call(history.known_at, 1),
    ]


def desk_calls(world, vault):
    firm, key, node = world.desk.using(world.firm), world.firm, world.node
    result = Engine(RULES).replay(world.rounds, firm.exam(1).draw)
    by_id = ("exam", "exams", "rules", "vault", "draw", "fund", "quash", "settle")
    following = {"cursor": None, "first_block": 0, "confirmations": 0, "poll_seconds": 1}
    by_address = ("attempts", "owed", "claim", "token", "set_grader", "offer_firm", "using")
    return [
        call(Desk, node, firm, signer=key),
        call(Desk.connect, world.network, firm, signer=key, node=node),
        call(Desk.deploy, node, key, grader=key, factory=firm.factory(), terms=Terms()),
        *(call(getattr(firm, name), 1) for name in (*by_id, "settle_to_claim")),
        *(call(getattr(firm, name), 1) for name in ("valuation", "closing", "quash_under_floor")),
        call(firm.close, 1, "NVDA", units=1),
        call(firm.set_guard_terms, GuardTerms()),
        *(call(getattr(firm, name), key) for name in by_address),
        call(firm.page, 1, count=1),
        call(firm.commit, RULES, agent=key, payee=key),
        call(firm.reveal, 1, RULES),
        call(firm.grade, 1, result),
        call(firm.recover, 1, "USDG"),
        call(firm.deposit, "1"),
        call(firm.sweep, "USDG", key, units=1),
        call(firm.set_allow, "NVDA", feed=None, token=None, fee=None, allowed=True),
        call(firm.set_allow, "NVDA", trust_pool=True),
        call(firm.set_token, "USDG", "1"),
        call(Vault, node, vault, signer=key),
        call(vault.history, first_block=0),
        *(
            call(each.events, kind, **following)
            for each, kind in ((firm, Committed), (vault, Filed))
        ),
        call(vault.quote, buy="NVDA", usdg="1", min_out_units=1),
        call(vault.quote, sell="NVDA", tokens="1"),
        call(vault.execute, vault.quote(buy="NVDA", usdg="1"), reason=""),
        call(vault.recall, "order 1"),
        call(vault.usdg.transfer, key, key, "0"),
        call(vault.usdg.format, 1),
    ]


def other_calls(world, vault):
    desk, key, node, network = world.desk, world.firm, world.node, world.network
    feeds, keeper = desk.feeds(), roles.Keeper(desk)
    runner, stopped = roles.Runner.for_vault(vault, RULES, feeds), threading.Event()
    stopped.set()
    return [
        call(Node, node.web3),
        call(Node.connect, "http://127.0.0.1:1", chain_id=1),
        call(Node.of, network),
        call(node.block, 1),
        call(node.log_ranges, desk.address, Committed.topics(), 0, 1),
        call(desk.contract.draw(1).send, key),
        call(Feeds, node, {}),
        call(Feeds.of, network, node=node),
        call(feeds.load, ["NVDA"], [DAY]),
        call(feeds.latest, "NVDA"),
        call(feeds.since, ["NVDA"], 1),
        call(key_from_environment, "NAME"),
        call(key_from_keystore, PATH, str),
        call(Sandbox, world.rounds, symbols=["NVDA"], start=1, terms=Terms(), seed=1),
        call(world.give, key, ether="0", usdg="0"),
        call(world.mine, 1),
        call(world.advance, 1),
        call(world.travel_to, 1),
        call(world.revert, world.snapshot()),
        call(roles.sit, desk, RULES, agent=key, payee=key, patience=0, on_wait=int, on_step=str),
        call(roles.grade, desk, 1),
        call(roles.wind_up, desk, 1, to_claim=False),
        call(roles.verify, desk, 1, examiner=None),
        call(roles.send_order, vault, buying()[1], on_held=str),
        call(roles.Keeper, desk),
        call(keeper.poll, None),
        call(roles.Relay, desk, roles.RelayLimits()),
        call(roles.Runner.for_exam, desk.using(world.agent), 1),
        call(roles.Runner.for_vault, vault, RULES, feeds),
        call(roles.Runner.on_paper, RULES, network, node=node, terms=Terms()),
        *(call(each.run, stopped, seconds=1) for each in (keeper, runner)),
    ]


@pytest.fixture
def vault(world):
    world.desk.reveal(world.desk.commit(RULES, agent=world.agent).id, RULES)
    world.mine(3)
    world.desk.draw(1)
    world.desk.contract.grade(1, 100, True, SEED).send(world.grader)
    return world.desk.using(world.firm).fund(1).using(world.agent)


def test_the_engine_and_the_lab_refuse_each_wrong_argument(simulated):
    assert not_refused(pure_calls(simulated)) == {}


def test_the_chain_and_the_roles_refuse_each_wrong_argument_and_send_nothing(world, vault):
    before = world.node.block()
    assert not_refused(desk_calls(world, vault) + other_calls(world, vault)) == {}
    assert world.node.block() == before


@pytest.mark.parametrize(
    ("slip", "sentence"),
    [
        (lambda: Engine({}), "`rules` must be a Rules, not a dict. `Rules.load` reads a file"),
        (lambda: Engine(RULES).replay("rounds/", DAY), "not text. `Rounds.from_files`"),
        (lambda: Engine(RULES, terms={}), "`terms` must be a Terms or None, not a dict."),
        (lambda: Rounds({"NVDA": [(1, 2, 3)]}), "must be a Round, not a tuple."),
        (lambda: Rounds({"NVDA": Round(1, 2, 3)}), "must be a list, not a Round."),
        (lambda: Feeds.of("sandbox.json"), "not text. `Network.load` reads one."),
    ],
)
def test_a_usual_slip_is_told_its_remedy(slip, sentence):
    with pytest.raises(InputError) as caught:
        slip()
    assert sentence in str(caught.value)


def test_a_private_key_in_a_signers_place_is_not_quoted(world):
    with pytest.raises(InputError, match="`signer` must be a Signer, not text") as caught:
        world.desk.using("0x" + "ab" * 32)
    assert "abab" not in str(caught.value)


def test_a_wrapper_that_forwards_to_a_key_is_a_signer(world):
    class Wrapper:
        def __getattr__(self, name):
            return getattr(world.stranger, name)

    assert world.desk.using(Wrapper()).commit(RULES).sender == world.stranger.address


def test_every_reader_of_a_symbol_takes_any_spelling(world):
    rounds, feeds = world.rounds, world.desk.feeds()
    assert rounds.tape(" nvda", DAY) == rounds.tape("NVDA", DAY)
    assert rounds.gap(" nvda", DAY) is None
    assert feeds.latest(" nvda") == feeds.latest("NVDA")
