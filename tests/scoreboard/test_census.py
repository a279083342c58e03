"""The census, from an explorer on loopback, with code and prices from anvil."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import gateway
from tests.support.blockscout import THROTTLE_IN_A_200, blockscout
from tests.support.paths import ROOT
from vettorix.chain.contracts.pools import find_pool
from vettorix.errors import InputError
from vettorix.infra import FakeClock, api_client
from vettorix.market.providers.blockscout import Blockscout
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.index.scope import RosterStock, read_roster
from vettorix.scoreboard.surveys.address_kinds import KNOWN_VENUES
from vettorix.scoreboard.surveys.census import Census

TOKEN = 10**18
GME, BND, DELEGATED, BROKEN = (f"0x{digits * 20}" for digits in ("f1", "f2", "f3", "f4"))
EMPTY = 200, '{"items": [], "next_page_params": null}'


@pytest.fixture
def scout(season):
    """At the end of the day NVDA is at $207 and TSLA at $402. No one holds SPY."""
    network, manager = season.network, next(iter(KNOWN_VENUES))
    nvda, tsla, spy = (network.symbols[each].token.lower() for each in ("NVDA", "TSLA", "SPY"))
    pool = find_pool(season.node, network.uniswap_v3_factory, nvda, network.usdg, 500).address
    for address, code in ((manager, "0x00"), (DELEGATED, "0xef0100" + pool[2:]), (BROKEN, "0xfe")):
        season.stage.rpc("anvil_setCode", address, code)
    crowd = [(f"0x{0xC000 + n:040x}", TOKEN // 10, None, False) for n in range(120)]
    with blockscout() as scout:
        scout.nvda = nvda
        scout.holders = {
            nvda: [
                (pool, 1_000 * TOKEN, None, False),
                (manager, 500 * TOKEN, None, True),
                (DELEGATED, 10 * TOKEN, None, True),
                (BROKEN, TOKEN, None, True),
                *crowd,
            ],
            tsla: [(season.books["trader"].wallet, TOKEN, "WritVault", True), crowd[0]],
            spy: [],
            GME: [(f"0x{'d0' * 20}", 9 * TOKEN, None, False)],
        }
        yield scout


@pytest.fixture
def census(season, scout, tmp_path, monkeypatch):
    monkeypatch.setenv("VETTORIX_EXPLORER_KEY", "secret")
    roster = read_roster(season.network) | {
        GME: RosterStock("GME", None),
        BND: RosterStock("BND", None),
    }

    def census(name="census.sqlite", **options):
        explorer = Blockscout.at(scout.url, FakeClock())
        return Census(tmp_path / name, BulkReader(season.node), roster, **options).run(explorer)

    return census


def test_holders_are_split_into_customers_and_venues(census, scout):
    found = census()
    totals, customers = found["totals"], found["totals"]["customers"]
    assert (found["complete"], found["missing"], found["tokensValued"]) == (True, ["BND"], 3)
    assert (totals["positions"], totals["addresses"]) == (127, 126)
    assert totals["venues"] == {"addresses": 2, "valueUsd": 1_500 * 207}
    assert totals["vaults"] == {"addresses": 1, "valueUsd": 402}
    assert (customers["valueUsd"], customers["medianUsd"]) == (23 * 207 + 442.2, 20.7)
    assert customers["over"] == {"100": 3, "1000": 1, "10000": 0, "100000": 0}
    assert scout.keys == {"Bearer secret"}


@pytest.mark.parametrize(
    "fault", [THROTTLE_IN_A_200, gateway.THROTTLE, gateway.BAD_GATEWAY, (200, '{"items": [{}]}')]
)
def test_a_passing_fault_is_never_taken_for_the_last_page(census, scout, fault):
    whole = census("clean.sqlite")
    scout.choose = lambda number: number % 2 and fault
    assert census() == whole


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (THROTTLE_IN_A_200, "limiting requests"),
        (gateway.CHALLENGE, "or a valid key"),
        ((402, "{}"), "credits for the day are spent"),
        ((401, "{}"), "does not accept"),
    ],
)
def test_a_lasting_fault_gives_no_totals_and_the_next_run_resumes(census, scout, fault, words):
    whole, needed = census("clean.sqlite"), len(scout.requests)
    scout.choose = lambda _: scout.requests[-1].params.get("items_count") == "100" and fault
    found = census()
    assert (found["complete"], found["totals"]) == (False, None)
    assert words in found["gaps"][0]
    assert "NVDA has 100 of about 124 holders." in found["gaps"]
    assert "secret" not in json.dumps(found)

    served = [url for url in scout.requests[needed:] if url.params.get("items_count") != "100"]
    scout.choose, scout.requests = lambda _: None, []
    assert census() == whole
    # A token that the explorer lacks is asked for again, if its address sorts before NVDA's.
    served = [url for url in served if not url.path.endswith("f2" * 20)]
    assert len(served) + len(scout.requests) == needed


def test_a_short_read_is_incomplete_until_it_is_read_again(census, scout):
    scout.counts[scout.nvda] = 200
    assert census()["gaps"] == ["NVDA has 124 of about 200 holders."]
    scout.counts[scout.nvda] = 130
    assert census()["totals"]["positions"] == 127


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: {"items": [], "status": "0", "message": "Too many requests"},
        lambda page: page | {"items": page["items"][:20], "status": "0"},
        lambda page: {"items": page["items"][:20]},
        lambda page: {"items": page["items"][:20], "next_page_params": {}},
        lambda page: page | {"items": []},
    ],
    ids=["throttled", "refused", "no cursor", "empty cursor", "empty"],
)
def test_a_spoilt_last_page_is_no_total_even_within_the_counters_lag(census, scout, spoil):
    scout.counts[scout.nvda] = 104
    fault = 200, json.dumps(spoil(json.loads(scout.page(scout.holders[scout.nvda], 100))))

    def fail(times):
        faults = iter([fault] * times)
        scout.choose = lambda _: (
            scout.requests[-1].params.get("items_count") == "100" and next(faults, None)
        )

    fail(api_client.MAX_TRIES)
    found = census()
    assert (found["totals"], "NVDA has 100 of about 104 holders." in found["gaps"]) == (None, True)
    fail(api_client.MAX_TRIES - 1)
    assert census()["totals"]["positions"] == 127


@pytest.mark.parametrize("depth", [0, 200])
def test_no_rows_are_never_all_of_a_positive_count(census, scout, depth):
    scout.choose = lambda _: scout.requests[-1].path.endswith(f"{GME}/holders") and EMPTY
    assert census(depth=depth)["gaps"] == ["GME has 0 of about 1 holders."]
    scout.choose = lambda _: None
    assert census(depth=depth)["totals"]["positions"] == 127


def test_an_explorer_that_knows_no_token_has_its_url_doubted(
    run, season, scout, tmp_path, monkeypatch
):
    monkeypatch.setattr(api_client, "_GAP_SECONDS", 0)
    (network := tmp_path / "sandbox.json").write_text(season.network.to_json())
    scout.choose = lambda _: (404, "{}")
    where = "--explorer", f"{scout.url}/api", "--network", network
    ran = run("scoreboard", "survey", "census", tmp_path / "c.sqlite", *where)
    assert (ran.code, "Check --explorer" in ran.out, "resume" in ran.out) == (1, True, False)
    explorer = Blockscout.at(scout.url, FakeClock())
    unpriced = Census(
        tmp_path / "u.sqlite", BulkReader(season.node), {GME: RosterStock("GME", None)}
    )
    assert unpriced.run(explorer)["totals"] is None


def test_a_repeated_cursor_ends_the_read_as_short(census, scout):
    first = 200, scout.page(scout.holders[scout.nvda], 0)
    scout.choose = lambda _: "items_count" in scout.requests[-1].params and first
    assert census()["gaps"] == ["NVDA has 50 of about 124 holders."]


def test_a_priced_token_that_is_missing_leaves_no_total(census, scout):
    del scout.holders[scout.nvda]
    found = census()
    assert (found["totals"], found["missing"]) == (None, ["BND", "NVDA"])


def test_a_depth_takes_the_largest_and_cannot_be_mixed_with_another(census):
    totals = census(depth=2)["totals"]
    assert (totals["positions"], totals["countedPositions"]) == (5, 127)
    with pytest.raises(InputError, match="another chain, roster or depth"):
        census()


def test_the_commands_exit_with_1_until_it_is_whole(run, season, scout, tmp_path, monkeypatch):
    monkeypatch.setattr(api_client, "_GAP_SECONDS", 0)
    (network := tmp_path / "sandbox.json").write_text(season.network.to_json())

    def survey(command, file, *rest):
        where = "--explorer", f"{scout.url}/api/v2/", "--network", network
        return run("scoreboard", "survey", command, tmp_path / file, *where, *rest)

    small = "--windows", 2, "--window-blocks", 5, "--lookback", 10, "--needed", 1, "--json"
    scout.choose = lambda _: gateway.CHALLENGE
    counted, sampled = survey("census", "c.sqlite"), survey("snapshot", "a.json", *small)
    assert (counted.code, sampled.code, "INCOMPLETE" in counted.out) == (1, 1, True)
    assert "pricedValueUsd" not in json.loads(sampled.out)["holderBase"]
    scout.choose = lambda _: None
    assert "2 addresses, $310,500.00" in survey("census", "c.sqlite").out
    assert survey("snapshot", "b.json", *small).json["holderBase"]["venueInfraValueUsd"] == 310_500

    short, whole = tmp_path / "a.json", tmp_path / "b.json"
    for pair, side in (((short, whole), "before"), ((whole, short), "after")):
        ran = run("scoreboard", "survey", "diff", *pair)
        assert (ran.code, ran.out.count("INCOMPLETE")) == (1, 1)
        assert f"{short} is INCOMPLETE" in ran.out
        ran = run("scoreboard", "survey", "diff", *pair, "--json")
        assert json.loads(ran.out)["incomplete"] == [side]
    assert run("scoreboard", "survey", "diff", whole, whole).code == 0


def test_the_first_stored_format_still_resumes(season, scout, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.sqlite")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "census-v1.sql").read_text())
    scout.holders[GME] = [(f"0x{n:040x}", (5 - n) * TOKEN, None, False) for n in (1, 2)]
    explorer = Blockscout.at(scout.url, FakeClock())
    found = Census(path, BulkReader(season.node), {GME: RosterStock("GME", None)}).run(explorer)
    assert (found["totals"]["valueUsd"], len(scout.requests)) == (7 * 20, 1)
