"""Telling a genuine Desk from one that was made to look like it."""

import attrs
import pytest

from vettorix.chain import check_desk
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.contracts.desk_check import reference_network
from vettorix.chain.contracts.releases import released_builds
from vettorix.infra import Network


def wrong(stage, network=None):
    findings = check_desk(stage.connect(), network or stage.network)
    return {each.subject: each.detail for each in findings if not each.ok}


def set_code(stage, address, code):
    stage.rpc("anvil_setCode", address, "0x" + bytes(code).hex())


def test_a_genuine_desk_passes(stage):
    forward = stage.desk.forward_exams()
    assert [(each.ok, each.detail) for each in check_desk(stage.desk, stage.network)] == [
        (True, f"genuine, with guarded accounts, and forward exams at {forward.address}"),
        (True, "genuine"),
        (True, "sandbox's own for AAPL, NVDA, TSLA"),
    ]


@pytest.mark.parametrize(
    ("part", "subject"),
    [
        ("desk", "Desk's code"),
        ("guard", "Desk's code"),
        ("factory", "Desk's factory"),
        ("vault", "Desk's factory"),
    ],
)
def test_one_more_byte_in_any_of_its_contracts_is_found(stage, part, subject):
    desk = stage.desk
    address = {
        "desk": desk.address,
        "guard": desk.contract.guard_implementation().call(),
        "factory": desk.factory(),
        "vault": WritFactoryContract(stage.node, desk.factory()).implementation().call(),
    }[part]
    set_code(stage, address, stage.node.code(address) + b"\0")
    assert list(wrong(stage)) == [subject]


def test_an_immutable_that_differs_from_what_its_getter_shows_is_found(stage):
    code = stage.node.code(stage.desk.address)
    (build,) = (each for each in released_builds() if each.matches(code))
    places = [at for offsets in build.immutables if len(offsets) > 1 for at in offsets]
    assert len(places) > 10
    for at in places:
        changed = bytearray(code)
        changed[at + 31] ^= 1
        assert not build.matches(bytes(changed))


def test_a_feed_a_token_or_a_market_that_is_not_the_networks_own_is_named(stage):
    symbols = dict(stage.network.symbols)
    nvda, tsla = symbols["NVDA"], symbols["TSLA"]

    def with_symbols(symbols):
        return attrs.evolve(stage.network, symbols=symbols)

    assert wrong(stage, with_symbols(symbols | {"NVDA": attrs.evolve(nvda, feed=tsla.feed)})) == {
        "Desk's stocks": f"NVDA's feed is {nvda.feed}, not sandbox's own {tsla.feed}"
    }
    assert wrong(stage, with_symbols({"GME": nvda})) == {
        "Desk's stocks": "NVDA has the token of GME"
    }
    assert list(wrong(stage, attrs.evolve(stage.network, usdg=nvda.token))) == ["Desk's factory"]
    unknown = check_desk(stage.desk, with_symbols({"NVDA": nvda}))[-1]
    assert "NOT CHECKED for AAPL, TSLA" in unknown.detail


def test_a_pool_that_is_not_the_networks_own_is_named_while_its_stock_is_offered(stage):
    nvda = stage.network.symbols["NVDA"]
    symbols = {**stage.network.symbols, "NVDA": attrs.evolve(nvda, fee=10_000)}
    network = attrs.evolve(stage.network, symbols=symbols)
    assert wrong(stage, network) == {
        "Desk's stocks": f"NVDA's fee tier is {nvda.fee}, not sandbox's own 10000"
    }
    stage.desk.using(stage.firm).set_allow("NVDA", allowed=False)
    assert wrong(stage, network) == {}


def test_on_a_built_in_chain_a_firms_file_is_not_believed(stage):
    firms = attrs.evolve(stage.network, name="robinhood", chain_id=4_663, sandbox=None)
    assert reference_network(firms, 4_663) == Network.load("robinhood") != firms
    assert reference_network(stage.network, 31_337) is stage.network
