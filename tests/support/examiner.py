"""A Desk and its Examiner on anvil, with every feed behind Chainlink's own proxy bytecode."""

import json
import re

from eth_abi import encode

from tests.support.anvil import OnAnvil, funded_key
from tests.support.chains import compiled, deploy
from tests.support.markets import make_rules
from tests.support.paths import ROOT
from vettorix import Desk, Status
from vettorix.chain import Node
from vettorix.chain.abi.reverts import decode_revert
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.contracts.examiner import Examiner, Opinion, rules_struct
from vettorix.infra.network import pool_fee
from vettorix.protocol.calendar_table import day_number
from vettorix.protocol.hashing import hash_words, keccak256, to_hex
from vettorix.sandbox.market import deploy_pools, deploy_tokens

# Listed out of order, and one is the start of another.
MADE_UP = ("B", "AB", "ZZZZZZZZ", "A", "C")
PHASES = 3
WITHHELD = 2**40 - 1
"""A round with this time reverts when it is read."""
TRANSACTION_GAS = 32_000_000

_PROXY = ROOT / "node_modules" / "EACAggregatorProxy.json"
_LOAD_BATCH = 1_000
_LONG_AGO = 1


class ExamHall(OnAnvil):
    """The feeds of the `MADE_UP` symbols are empty, and a call can imagine any rounds in them."""

    START = 1_799_107_200  # Tuesday 5 January 2027, 00:00 UTC

    def __init__(self, url):
        self.node = Node.connect(url, remember=False)
        self.firm, self.stranger = funded_key(self.node, 1), funded_key(self.node, 2)
        self._aggregator = compiled("harness/PackedAggregator.sol", "PackedAggregator")["bytecode"]
        self._proxy = json.loads(_PROXY.read_text())["compilerOutput"]["evm"]["bytecode"]["object"]
        self.harness = deploy(self.node, compiled("harness/ExaminerHarness.sol", "ExaminerHarness"))
        self.feeds, self.aggregators = {}, {}
        for symbol in MADE_UP:
            self._add_feed(symbol, PHASES)
        self.examiner, self.desk = self._open_desk(MADE_UP)

    def with_history(self, rounds):
        """The Examiner and Desk of other symbols, whose feeds hold one phase of `rounds`."""
        for symbol in rounds.symbols:
            self._add_feed(symbol, 1)
            history = rounds.history(symbol)
            # A real feed has the rounds from before a recording, and a search pays to read them.
            words = [_LONG_AGO] * (history[0].number - 1) + [_word(each) for each in history]
            assert len(words) == history[-1].number
            for start in range(0, len(words), _LOAD_BATCH):
                batch = encode(["uint256", "uint256[]"], [start + 1, words[start:][:_LOAD_BATCH]])
                self._send(self.aggregators[symbol][0], "load(uint256,uint256[])", batch)
        return self._open_desk(rounds.symbols)

    def plant(self, desk, rules, draw):
        """Commit an exam, and give it the date and the seed of `draw`. Its rules stay hidden."""
        exam_id = desk.commit(rules).id
        for slot, value in self._exam_slots(exam_id, rules, draw).items():
            self.rpc("anvil_setStorageAt", desk.address, slot, value)
        assert desk.exam(exam_id).draw == draw
        return exam_id

    def imagine(self, feeds, rules=None, draw=None):
        """State for one call: rounds by symbol, and the first exam as drawn by `draw`."""
        state = {}
        for symbol, rounds in feeds.items():
            for each in rounds:
                slots = state.setdefault(self.aggregators[symbol][each.phase - 1], {})
                slots[_hex(each.number)] = _hex(_word(each))
        if draw:
            state[self.desk.address] = self._exam_slots(1, rules, draw)
        return {address: {"stateDiff": slots} for address, slots in state.items()}

    def grade(self, rules, state, gas=TRANSACTION_GAS):
        """What grading the first exam would return, or None if it would run out of gas."""
        call = self.examiner.contract.grade(1, rules_struct(rules))
        message = {"to": self.examiner.address, "data": to_hex(call.data), "gas": hex(gas)}
        reply = self.node.web3.provider.make_request("eth_call", [message, "latest", state])
        if "result" in reply:
            return Opinion.from_struct(call.decode(bytes.fromhex(reply["result"][2:])))
        if reason := bytes.fromhex((reply["error"].get("data") or "0x")[2:]):
            raise decode_revert(reason)
        # A starved call further down comes back as a revert with no reason.
        assert re.search("revert|OutOfGas|OOG|out of gas", reply["error"]["message"]), reply
        return None

    def _add_feed(self, symbol, phases):
        first, *later = (self._deploy(self._aggregator) for _ in range(phases))
        proxy = self._deploy(self._proxy, encode(["address", "address"], [first, bytes(20)]))
        for aggregator in later:
            for step in ("proposeAggregator(address)", "confirmAggregator(address)"):
                self._send(proxy, step, encode(["address"], [aggregator]))
        self.feeds[symbol], self.aggregators[symbol] = proxy, [first, *later]

    def _open_desk(self, symbols):
        """No exam trades, but a Desk lists only what has a token and a pool."""
        node, firm = self.node, self.firm
        usdg, stocks = deploy_tokens(node, firm, symbols)
        pools = deploy_pools(node, firm, usdg, stocks, self.feeds)
        factory = WritFactoryContract.deploy(node, firm, pools, usdg, bytes(32))
        desk = Desk.deploy(node, firm, grader=firm, factory=factory)
        for symbol, stock in stocks.items():
            word, feed = symbol.encode().ljust(32, b"\0"), self.feeds[symbol]
            desk.contract.set_allow(word, feed, stock, pool_fee(symbol), True).send(firm)
        examiner = Examiner.deploy(desk)
        desk.set_grader(examiner)
        desk.lock_grader()

        # Find where the Desk keeps its exams by looking for the hash of one.
        rules_hash = desk.commit(make_rules(universe=symbols[:1])).rules_hash
        read = self.node.web3.eth.get_storage_at
        self._exams_slot = next(
            slot for slot in range(32) if read(desk.address, _exam_at(1, slot) + 3) == rules_hash
        )
        return examiner.using(self.stranger), desk

    def _exam_slots(self, exam_id, rules, draw):
        start = _exam_at(exam_id, self._exams_slot)
        noon = day_number(draw.commit_day) * 86_400 + 43_200
        return {
            _hex(start): _hex(noon << 48 | Status.DRAWN),
            _hex(start + 3): to_hex(rules.hash),
            _hex(start + 4): to_hex(draw.seed),
        }

    def _deploy(self, code, arguments=b""):
        creation = bytes.fromhex(code.removeprefix("0x")) + arguments
        return self.node.send(self.firm, None, creation).contract_address

    def _send(self, to, signature, arguments):
        self.node.send(self.firm, to, keccak256(signature.encode())[:4] + arguments)


def figures(verdict):
    """A verdict of Python's or of the contract's, as the worked cases write it."""
    return {
        "scoreBps": verdict.score_bps,
        "drawdownBps": verdict.drawdown_bps,
        "trades": verdict.trades,
        "worstSessionBps": verdict.worst_session_bps,
        "passed": verdict.passed,
    }


def assert_agrees(opinion, result):
    """The Examiner's opinion is the Python engine's result, figure for figure."""
    assert figures(opinion.verdict) == figures(result.verdict)
    assert opinion.sessions == tuple(each.session for each in result.sessions)
    assert (opinion.tape_hash, opinion.result_hash) == (result.tape_hash, result.result_hash)


def _word(round_):
    return int.from_bytes(round_.answer.to_bytes(27, signed=True) + round_.updated_at.to_bytes(5))


def _exam_at(exam_id, mapping_slot):
    return int.from_bytes(hash_words(exam_id, mapping_slot))


def _hex(number):
    return f"0x{number:064x}"
