import csv
import json

import attrs
import pytest

from tests.support.paths import ROOT
from vettorix.errors import FileError
from vettorix.infra import Network

ROBINHOOD = Network.load("robinhood")
TEXT = (ROOT / "src" / "vettorix" / "infra" / "robinhood.json").read_text()


def test_robinhood_names_no_desk_and_agrees_with_the_deployment_script():
    script = json.loads((ROOT / "solidity" / "script" / "robinhood.json").read_text())
    assert (ROBINHOOD.chain_id, ROBINHOOD.usdg, ROBINHOOD.desk) == (4_663, script["usdg"], None)
    assert ROBINHOOD.uniswap_v3_factory == script["uniswapV3Factory"]
    assert {name: attrs.asdict(ROBINHOOD.symbols[name]) for name in script["symbols"]} == script[
        "symbols"
    ]


def test_robinhoods_addresses_are_the_recorded_ones(recorded_folder):
    def rows(name):
        with (recorded_folder.parent / "chain" / name).open() as file:
            return [",".join(row).lower() for row in csv.reader(file)]

    for symbol, stock in ROBINHOOD.symbols.items():
        for name, address in (
            ("chainlink-feeds.csv", stock.feed),
            ("stock-tokens.csv", stock.token),
        ):
            assert any(symbol.lower() in row and address.lower() in row for row in rows(name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("4663", '"4663"'), "chainId must be a whole number"),
        (TEXT.replace('"usdg"', '"usdc"'), '"usdc" is not a known key; usdg must be an address'),
        (
            TEXT.replace("https://rpc", "wss://SECRET"),
            r"rpc must be a list of http:// or https:// URLs\.$",
        ),
        (TEXT.replace("500", "0.05"), "symbols.AAPL.fee must be a fee tier"),
        (TEXT.replace('"AAPL"', '"aapl"'), "symbols must be an object whose keys"),
        (TEXT.replace("4663", "9" * 5_000), "far too long"),
        ("[]", "it must be an object with name, chainId"),
        ("[" * 999, "nested too deeply"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "n.json").write_text(text, "utf-16")
    with pytest.raises(FileError, match=message):
        Network.load(tmp_path / "n.json")


def test_a_network_without_keys_keeps_what_a_stranger_can_use():
    robinhood = Network.load("robinhood")
    keyed = ("https://user:secret@node.example:8443/secret?key=secret", "http://[::1]:1/secret")
    own = attrs.evolve(robinhood, rpc=keyed)
    assert robinhood.without_keys() == robinhood
    assert own.without_keys().rpc == (*robinhood.rpc, "http://[::1]:1")
    elsewhere = attrs.evolve(own, chain_id=7).without_keys()
    assert elsewhere.rpc == ("https://node.example:8443", "http://[::1]:1")
    assert "secret" not in repr(own)
