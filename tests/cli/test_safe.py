"""A Safe as the firm: handing it a Desk, and the batches that its owners sign."""

import json
import re
from datetime import date
from pathlib import Path

import attrs
import pytest
import solcx

from tests.cli.test_every_command import COMMANDS
from tests.project.test_docs import blocks
from tests.support import gateway as faults
from tests.support.chains import NOWHERE, passed_exam
from tests.support.paths import ROOT
from tests.support.safe import Multisig
from vettorix import Desk, Examiner
from vettorix.chain import SafeBatch, Status, deploy_desk
from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.chain.bindings import errors, types
from vettorix.chain.safe.batch_file import checksum
from vettorix.errors import ChainError, ContractError, FileError, InputError
from vettorix.infra import Network
from vettorix.protocol.calendar_table import day_number
from vettorix.protocol.hashing import keccak256, to_hex

FILE = Path("batch.json")
_MULTICALL_STRUCTS = """
struct Call3 { address target; bool allowFailure; bytes callData; }
struct CallResult { bool success; bytes returnData; }
"""
# The commands of `desk` that sign, and for which the firm has no more right than another key.
NOT_THE_FIRMS = {
    *("claim", "close", "deploy", "deploy-examiner", "grade", "keep", "lapse", "payout", "void")
}


@pytest.fixture
def safe(stage, on_stage):
    """A Safe with 100 USDG, to which the stage's Desk is on offer."""
    made = Multisig(stage.node, stage.stranger)
    stage.world.give(made, usdg_units=100_000_000)
    stage.desk.using(stage.firm).offer_firm(made)
    return made


@pytest.fixture
def write(on_stage, stage):
    """Run a command with --safe-batch where there is no key, and see that it sends nothing."""

    def write(*words, network="real.json"):
        before = stage.gate.transactions
        ran = on_stage("desk", *words, "--safe-batch", FILE, "--network", network)
        assert stage.gate.transactions == before
        return ran

    return write


def execute(safe):
    safe.execute(FILE)
    FILE.unlink()


def methods(ran):
    return [each["method"] for each in ran.json["transactions"]]


def test_every_command_of_the_firm_can_write_a_batch():
    flags = {
        name.removeprefix("desk "): {each.name for each in command.params}
        for name, command in COMMANDS.items()
        if name.startswith("desk ")
    }
    lacking = {name for name, own in flags.items() if "keystore" in own and "safe_batch" not in own}
    assert lacking == NOT_THE_FIRMS


@pytest.mark.campaign
def test_a_safe_takes_a_new_desk_and_funds_settles_and_sweeps_an_account(on_stage, stage, write):
    safe = Multisig(stage.node, stage.stranger)
    stage.world.give(safe, usdg_units=10_000_000)
    flags = "--firm", safe.address, "--grader", stage.grader.address, "--symbols", "NVDA,TSLA"
    deployed = on_stage("desk", "deploy", *flags)
    assert f"Firm: {safe.address}, a Safe that needs 2 of {safe.owners[0].address}" in deployed.err
    assert "deposit nothing until" in deployed.out
    status = on_stage("desk", "status", "--network", "desk.json").out
    assert f"offered to {safe.address}, not yet accepted" in status
    desk = Desk.connect("desk.json", signer=stage.candidate, node=stage.node)

    assert "has not accepted the firm's role" in write("deposit", 6, network="desk.json").err
    assert not FILE.exists()
    for words in (["accept-firm"], ["lock-grader"], ["places", 3], ["deposit", 6]):
        assert write(*words, network="desk.json").out.startswith("Nothing was sent.")
    assert (desk.firm(), desk.treasury()) == (stage.firm.address, 0)
    execute(safe)
    assert (desk.firm(), desk.firm_offered_to(), desk.grader_locked()) == (safe.address, None, True)
    assert (desk.places().total, desk.treasury()) == (3, 6_000_000)
    with pytest.raises(errors.OwnableUnauthorizedAccount):
        desk.using(stage.firm).sweep("USDG", stage.firm, "1")
    with pytest.raises(errors.NotTheFirm):
        desk.using(stage.firm).set_places(9)

    passed_exam(stage, desk=desk)
    assert methods(write("fund", 1, "--json", network="desk.json")) == ["fund"]
    execute(safe)
    stage.world.give(desk.vault(1), usdg_units=500_000)
    assert "NotDue" in write("settle", 1, network="desk.json").err
    for words in (["quash", 1], ["settle", 1, "--to-claim"], ["sweep", "USDG", "6.10"]):
        assert write(*words, network="desk.json").code == 0
    assert "TreasuryTooLow" in write("sweep", "USDG", "0.01", network="desk.json").err
    execute(safe)
    assert (desk.exam(1).status, desk.owed(stage.payee)) == (Status.SETTLED, 400_000)
    assert desk.usdg.balance_of(safe) == 10_100_000

    stage.world.give(desk.vault(1), usdg_units=1_000_000)
    assert write("recover", 1, "USDG", network="desk.json").code == 0
    execute(safe)
    assert desk.treasury() == 1_000_000


@pytest.mark.campaign
def test_each_setting_comes_about_once_its_batch_is_executed(on_stage, stage, safe, write):
    desk = stage.desk
    examiner = Examiner(stage.node, on_stage("desk", "deploy-examiner", "--json").json["examiner"])
    write("accept-firm")
    assert "desk deploy-examiner" in write("set-grader", "examiner").err
    for words in (
        ["set-grader", examiner.address],
        ["extend-calendar", "--to", "2030-01-31"],
        ["allow", "TSLA", "--stop"],
        ["gate", "NVDA", "1.5"],
        ["lock-grader"],
    ):
        assert write(*words, network="sandbox.json").code == 0
    assert "nothing to change" in write("correct-calendar", "2030-01-02").out
    written = write("offer-firm", stage.payee.address, "--json")
    assert methods(written) == [
        *("acceptOwnership", "setGrader", "extend", "setAllow", "setToken", "lockGrader"),
        "transferOwnership",
    ]
    assert (written.json["sent"], written.json["added"]) == (False, 1)
    assert "offeredTo" not in written.json
    execute(safe)
    assert (desk.grader(), str(examiner.last_day())) == (examiner.address, "2030-01-31")
    assert [each.symbol for each in desk.listings() if not each.allowed] == ["TSLA"]
    assert (desk.gate()[1], desk.firm_offered_to()) == (15 * 10**17, stage.payee.address)

    wrong = examiner.contract.correct(day_number(examiner.last_day()), 0)
    batch = SafeBatch(desk, FILE)
    batch.add(wrong)
    batch.save()
    execute(safe)
    assert len(examiner.disagreements("2030-01-31", "2030-01-31")) == 1
    assert write("correct-calendar", "2030-01-31").code == 0
    execute(safe)
    assert examiner.disagreements("2030-01-31", "2030-01-31") == ()


def test_what_is_left_to_do_allows_for_the_batch(safe, write):
    write("accept-firm")
    assert "desk deposit 2.00" in write("places", 6).out
    write("deposit", 2)
    assert "desk deposit 2.00" in write("places", 7, "--json").json["notes"][-1]


def test_a_grader_that_is_swapped_before_the_batch_runs_is_not_the_one_locked(stage, safe, write):
    write("accept-firm")
    write("lock-grader")
    stage.desk.using(stage.firm).set_grader(stage.firm)
    execute(safe)
    assert (stage.desk.grader(), stage.desk.grader_locked()) == (stage.grader.address, True)


@pytest.mark.campaign
def test_too_little_gas_reverts_a_settlement_and_never_changes_it(stage, safe, write):
    stage.at(30)
    vault = stage.desk.using(stage.firm).fund(passed_exam(stage)).using(stage.agent)
    vault.execute(vault.quote(buy="NVDA", usdg="1"))
    stage.world.give(vault, usdg_units=1_000_000)
    for words in (["accept-firm"], ["quash", 1], ["settle", 1]):
        assert write(*words).code == 0
    eth = stage.node.web3.eth
    call = {"from": stage.stranger.address, "to": safe.address, "data": safe.signed(FILE)}
    least = eth.estimate_gas(call)

    def mine(gas):
        fields = {
            "gas": gas,
            "nonce": eth.get_transaction_count(call["from"]),
            "chainId": eth.chain_id,
        }
        signed = stage.stranger.sign_transaction(call | fields | {"gasPrice": 10**11})
        return eth.wait_for_transaction_receipt(eth.send_raw_transaction(signed.raw_transaction))

    assert [mine(least * tenths // 10)["status"] for tenths in (5, 7, 9)] == [0, 0, 0]
    held = stage.desk.usdg.balance_of(stage.payee)
    assert mine(least)["status"] == 1
    share = stage.desk.exam(1).account.payee_share
    assert stage.desk.usdg.balance_of(stage.payee) - held == share > 790_000
    assert stage.desk.valuation(1).stocks == ()


def test_a_file_that_cannot_safely_be_added_to_is_left_as_it_is(stage, safe, write):
    def refusal(text):
        FILE.write_text(text)
        ran = write("deposit", 1)
        assert (ran.code != 0, ran.out, FILE.read_text()) == (True, "", text)
        return ran.err

    def resealed(change):
        document = json.loads(good)
        del document["meta"]["checksum"]
        change(document)
        meta = document["meta"]
        chain, owner = document["chainId"], meta["createdFromSafeAddress"]
        meta["name"] = f"Vettorix, on chain {chain} for the Safe {owner}"
        meta["checksum"] = checksum(document)
        return json.dumps(document)

    FILE.touch()
    write("accept-firm")
    write("deposit", 1)
    good = FILE.read_text()
    assert "has this already, as transaction 2" in refusal(good)
    assert "not valid JSON" in refusal("my notes")
    for text in ("[]", "null", '{"meta": 1}', good.replace('"uint256"', '"tuple"')):
        assert "batch.json: it is not a batch that Vettorix wrote" in refusal(text)
    assert "has been edited" in refusal(good.replace('"1000000"', '"2000000"'))
    assert "has been edited" in refusal(resealed(lambda d: d["transactions"][1].update(value="1")))
    assert "for chain 1, not 31337" in refusal(resealed(lambda d: d.update(chainId="1")))
    other = resealed(lambda d: d["meta"].update(createdFromSafeAddress=NOWHERE))
    assert f"for the Safe {NOWHERE}, not {safe.address}" in refusal(other)

    stage.desk.using(stage.firm).offer_firm(ZERO_ADDRESS)
    FILE.write_text(good)
    with pytest.raises(ChainError, match=r"Transaction 1 of batch.json, acceptOwn.*now revert"):
        SafeBatch(stage.desk, FILE, safe=safe)
    stage.desk.using(stage.firm).offer_firm(safe)
    safe.execute(FILE)
    assert "must not run twice" in refusal(good)


def test_a_command_is_not_added_twice_but_a_setting_can_be_set_back(stage, safe, write):
    write("accept-firm")
    assert "has this already, as transaction 1" in write("accept-firm").err
    assert [write("places", count).code for count in (4, 0, 4, 4)] == [0, 0, 0, 2]


def test_a_successor_is_told_of_a_day_that_was_closed_far_ahead(stage, safe, write):
    firm = stage.desk.using(stage.firm)
    examiner = Examiner.of(firm) or Examiner.deploy(firm)
    firm.set_grader(examiner)
    examiner.contract.correct(day_number(date(2027, 3, 3)), 0).send(stage.firm)
    assert "WARNING: calendar: it differs on 1 day" in write("accept-firm").err


def test_a_forgotten_file_name_and_a_prefixed_address_are_named(on_stage, safe):
    assert "looks like a flag" in on_stage("desk", "accept-firm", "--safe-batch", "--yes").err
    assert "chain's prefix" in on_stage("desk", "deploy", "--firm", f"rh:{safe.address}").err


def test_the_checksum_is_the_builders(safe, write):
    document = {"meta": {"name": "any", "b": "é"}, "a": [1, {"z": None, "y": False}]}
    spelt = '{["a","meta"][1,{["y","z"]false,null,}],{["b","name"]"é",null,},}'
    assert checksum(document) == to_hex(keccak256(spelt.encode()))
    write("accept-firm")
    written = json.loads(FILE.read_text())
    assert written["meta"].pop("checksum") == checksum(written)


def test_two_writers_do_not_lose_each_others_transactions(stage, safe):
    first, second = SafeBatch(stage.desk, FILE), SafeBatch(stage.desk, FILE)
    first.desk.accept_firm()
    first.desk.deposit("1")
    second.desk.accept_firm()
    first.save()
    with pytest.raises(FileError, match="it changed"):
        second.save()
    assert SafeBatch(stage.desk, FILE).describe() == first.describe()


def test_a_batch_needs_a_safe_and_takes_no_key(on_stage, stage, write):
    assert f"{stage.firm.address} is an address with no contract" in write("places", 1).err
    assert "--keystore has a use only with" in write("places", 1, "--keystore", "k.json").err
    assert "not an ordinary file" in on_stage("desk", "places", 1, "--safe-batch", ".").err
    with pytest.raises(InputError, match="is a contract that is not a Safe"):
        SafeBatch(stage.desk, FILE, safe=stage.desk)
    assert not FILE.exists()


def test_from_python_a_step_that_cannot_be_added_leaves_the_batch_as_it_was(stage, safe):
    exam_id, batch = passed_exam(stage), SafeBatch(stage.desk, FILE)
    with pytest.raises(InputError, match="has not accepted"):
        batch.desk.deposit("1")
    batch.desk.accept_firm()
    with pytest.raises(ContractError):
        batch.desk.deposit("101")
    for step in (lambda: batch.desk.fund(exam_id), lambda: Examiner.deploy(batch.desk)):
        with pytest.raises(InputError, match=re.escape("batch.add(")):
            step()
    with pytest.raises(InputError, match="must be a Transaction"):
        batch.add(stage.desk.contract.owner())
    assert (len(batch.describe()), FILE.exists()) == (1, False)
    assert (batch.desk.firm(), stage.desk.firm()) == (safe.address, stage.firm.address)


def test_a_call_with_a_struct_is_written_as_calldata(stage, safe):
    bare = Desk.deploy(stage.node, stage.firm, grader=stage.grader, factory=stage.desk.factory())
    bare.offer_firm(safe)
    wanted = attrs.evolve(bare.terms.guard, loss_limit_bps=700)
    batch = SafeBatch(bare, FILE)
    batch.desk.accept_firm()
    batch.desk.set_guard_terms(wanted)
    batch.save()
    assert SafeBatch(bare, FILE).to_dict()["transactions"][1]["method"] is None
    execute(safe)
    assert bare.contract.guard_terms().call() == types.GuardTerms(**attrs.asdict(wanted))


def test_the_manuals_python_writes_a_batch_that_runs(stage, safe):
    names = {}
    for code, _ in blocks(ROOT / "docs" / "guide-firm.md"):
        exec(code, names)
    names["top_up_and_fund"](stage.desk, passed_exam(stage))
    safe.execute(Path("fund.json"))
    assert (stage.desk.exam(1).status, stage.desk.firm()) == (Status.FUNDED, safe.address)


def test_a_doubtful_firm_is_refused_or_asked_about_before_anything_is_sent(
    on_stage, stage, monkeypatch
):
    monkeypatch.setenv("VETTORIX_KEY", stage.firm.key.hex())

    def deploy(firm, *flags):
        words = "desk", "deploy", "--network", "real.json", "--firm", firm, *flags
        return on_stage(*words, stdin=b"y\nn\n", terminal=True).err

    good = stage.payee.address
    assert "fails its checksum" in deploy(good[:2] + good[2:].swapcase())
    assert "it has 41 characters" in deploy(good[:-1])
    assert "zero address" in deploy(ZERO_ADDRESS)
    assert "The grader is the deploying key" in deploy(good, "--grader", stage.firm.address)
    assert f"WARNING: {good} is an address with no contract" in deploy(good)
    assert "is a contract that is not a Safe. If" in deploy(stage.desk.usdg.address)
    assert stage.gate.transactions == 0


def test_a_deposit_before_acceptance_is_warned_of(on_stage, safe):
    assert f"WARNING: {safe.address} has not accepted" in on_stage("desk", "deposit", 1).err


def refuse_simulations(stage):
    refusal = 200, faults.rpc_error("the method does not exist/is not available")
    stage.gate.choose = lambda request: request["method"] == "eth_simulateV1" and refusal


def test_a_node_that_cannot_simulate_a_batch_is_named(stage, safe, write):
    refuse_simulations(stage)
    Path("bare.json").write_text(attrs.evolve(Network.load("real.json"), multicall=None).to_json())
    ran = write("accept-firm", network="bare.json")
    assert (ran.code, "eth_simulateV1" in ran.err, FILE.exists()) == (1, True, False)


@pytest.mark.campaign
def test_without_eth_simulate_the_safe_simulates_the_batch_itself(stage, safe, write):
    # The sandbox's Multicall3 only reads. The real one makes ordinary calls, as this does.
    source = (ROOT / "solidity" / "sandbox" / "Multicall3StandIn.sol").read_text()
    source = source.replace("staticcall", "call").replace("        view\n", "")
    source = re.sub(r"import .*", _MULTICALL_STRUCTS, source).replace(" is IMulticall3", "")
    compiled = solcx.compile_standard(
        {
            "language": "Solidity",
            "sources": {"M.sol": {"content": source}},
            "settings": {"outputSelection": {"*": {"*": ["evm.deployedBytecode.object"]}}},
        },
        solc_binary=ROOT / "scripts" / "solc.js",
    )
    code = compiled["contracts"]["M.sol"]["Multicall3StandIn"]["evm"]["deployedBytecode"]["object"]
    stage.rpc("anvil_setCode", stage.network.multicall, f"0x{code}")
    refuse_simulations(stage)
    for words in (["accept-firm"], ["deposit", 5], ["sweep", "USDG", 15]):
        assert write(*words).code == 0
    assert "TreasuryTooLow" in write("sweep", "USDG", 1).err
    execute(safe)
    assert stage.desk.usdg.balance_of(safe) == 110_000_000


@pytest.mark.campaign
def test_a_deployment_for_a_safe_can_be_run_again_at_any_point(stage, safe, write):
    node, sent = stage.connect().node, stage.node.web3.eth.get_transaction_count

    def deploy(**options):
        options = {"firm": safe.address, "symbols": ["NVDA"]} | options
        return deploy_desk(stage.network, node, stage.firm, **options)

    def interrupt(step):
        if step.startswith("Listed"):
            raise KeyboardInterrupt

    before = sent(stage.firm.address)
    with pytest.raises(KeyboardInterrupt):
        deploy(on_step=interrupt)
    network = deploy()
    Path("new.json").write_text(network.to_json())
    write("accept-firm", network="new.json")
    execute(safe)
    assert deploy() == network
    assert sent(stage.firm.address) == before + 8
    desk = Desk.connect(Network.load("new.json"), node=node)
    assert (desk.firm(), desk.firm_offered_to()) == (safe.address, None)
    with pytest.raises(errors.NotFirm):
        Examiner.of(desk.using(stage.firm)).extend("2030-01-31")

    # Another firm gets another Desk. A key that is named as the firm deploys its own.
    own = deploy_desk(stage.network, node, firm=stage.firm, symbols=["NVDA"])
    assert own.desk != network.desk
    assert Desk(node, own.desk).firm() == stage.firm.address
