"""Desks for tests: a bare one, and one on real Uniswap pools."""

import json
from functools import cache
from math import isqrt

import solcx

from tests.support.anvil import OnAnvil, funded_key
from tests.support.markets import dollars, make_rules, phase_of
from tests.support.paths import ROOT
from vettorix import Desk, Terms
from vettorix.chain import Node
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.infra.network import pool_fee
from vettorix.protocol.hashing import keccak256
from vettorix.sandbox.bindings.maker import MarketMakerContract
from vettorix.sandbox.bindings.stock import StockStandInContract
from vettorix.sandbox.bindings.usdg import UsdgStandInContract
from vettorix.sandbox.market import feed_address, feed_code

UNISWAP = ROOT / "node_modules" / "@uniswap" / "v3-core" / "artifacts" / "contracts"
NOWHERE = "0x" + "11" * 20


def bare_desk(node, firm):
    """Enough for exams: its factory has no real pools or USDG behind it."""
    factory = WritFactoryContract.deploy(node, firm, NOWHERE, NOWHERE, bytes(32))
    return Desk.deploy(node, firm, grader=firm, factory=factory)


def passed_exam(world, payee=None, desk=None):
    """A pass on the Desk of `world` or `real`, by the grader's word alone."""
    rules, desk = make_rules(), desk or world.desk
    exam = desk.commit(rules, agent=world.agent, payee=payee or world.payee)
    desk.reveal(exam.id, rules)
    world.mine(3)
    desk.contract.draw(exam.id).send(world.stranger)
    desk.contract.grade(exam.id, 150, True, rules.hash).send(world.grader)
    return exam.id


@cache
def compiled(file, name):
    """A contract of solidity/test, compiled by py-solc-x."""
    path = f"solidity/test/{file}"
    settings = {
        "evmVersion": "cancun",
        "optimizer": {"enabled": True},
        "remappings": [f"@{each}/=node_modules/@{each}/" for each in ("openzeppelin", "uniswap")],
        "outputSelection": {path: {name: ["abi", "evm.bytecode.object"]}},
    }
    sources = {path: {"content": (ROOT / path).read_text()}}
    output = solcx.compile_standard(
        {"language": "Solidity", "sources": sources, "settings": settings},
        base_path=ROOT,
        solc_binary=ROOT / "scripts" / "solc.js",
    )["contracts"][path][name]
    return {"abi": output["abi"], "bytecode": output["evm"]["bytecode"]["object"]}


def uniswap(name):
    return json.loads((UNISWAP / f"{name}.sol" / f"{name}.json").read_text())


def deploy(node, artifact):
    """Deploy on anvil, and return web3's functions of the contract."""
    code = bytes.fromhex(artifact["bytecode"].removeprefix("0x"))
    address = node.send(funded_key(node, 99), None, code).contract_address
    return node.web3.eth.contract(address, abi=artifact["abi"]).functions


class RealMarket(OnAnvil):
    """A Desk on anvil, whose NVDA and TSLA sort on either side of USDG. Its clock stands still."""

    START = 1_793_113_200  # Tuesday 27 October 2026, 15:00 UTC
    TERMS = Terms(seats=2)

    def __init__(self, url):
        self.url = url
        self.node = node = Node.connect(url, remember=False)
        self.rpc("anvil_setBlockTimestampInterval", 0)
        keys = [funded_key(node, number) for number in range(1, 7)]
        self.firm, self.grader, self.candidate, self.agent, self.payee, self.stranger = keys

        self.usdg = UsdgStandInContract(node, "0x80" + "00" * 19)
        self.rpc("anvil_setCode", self.usdg.address, "0x" + self.usdg.runtime_code().hex())
        # No constructor ran, so the symbol is put in its slot by hand, as a short string.
        self.rpc("anvil_setStorageAt", self.usdg.address, "0x4", f"0x{b'USDG'.hex():0<62}08")
        self.uniswap = deploy(node, uniswap("UniswapV3Factory"))
        self._maker = deploy(node, MarketMakerContract.artifact())
        codehash = keccak256(StockStandInContract.runtime_code())
        factory = WritFactoryContract.deploy(node, self.firm, self.uniswap, self.usdg, codehash)
        firm = Desk.deploy(node, self.firm, grader=self.grader, factory=factory, terms=self.TERMS)

        self.stocks, self.pools = {}, {}
        for symbol, fee, is_token0 in (("NVDA", 500, True), ("TSLA", 3_000, False)):
            self._add_stock(symbol, fee, is_token0)
            feed, token = feed_address(symbol), self.stocks[symbol]
            self.publish(symbol, 200)
            firm.set_allow(symbol, feed=feed, token=token, fee=fee, trust_pool=True)
        self.usdg.mint(firm, 2 * self.TERMS.stake).send(self.firm)
        self.desk = firm.using(self.candidate)
        self.advance(self.START - node.block().timestamp)
        self.save()

    def mine(self, blocks):
        self.rpc("anvil_mine", hex(blocks))

    def move_price(self, symbol, price):
        self.run(self._maker.moveTo(self.pools[symbol].address, self._root(symbol, price)))

    def publish(self, symbol, price):
        """The feed moves alone."""
        self.publish_answer(symbol, dollars(price))

    def publish_answer(self, symbol, answer, age=0):
        code = feed_code(phase_of([(self.node.block().timestamp - age, answer)]))
        self.rpc("anvil_setCode", feed_address(symbol), "0x" + code.hex())

    def set_cash(self, holder, units):
        """The token's balances are the mapping in its first slot."""
        slot = keccak256(bytes.fromhex(holder.address[2:]).rjust(32, b"\0") + bytes(32))
        self.rpc("anvil_setStorageAt", self.usdg.address, "0x" + slot.hex(), f"0x{units:064x}")

    def move_market(self, symbol, price):
        """The pool moves, five minutes pass for its mean to follow, and the feed publishes."""
        self.move_price(symbol, price)
        self.advance(300)
        self.publish(symbol, price)

    def reissue(self, symbol):
        """Another token of a symbol, with an empty pool."""
        token = StockStandInContract.deploy(self.node, self.firm, symbol)
        self.run(self.uniswap.createPool(token.address, self.usdg.address, pool_fee(symbol)))
        return token

    def is_token0(self, symbol):
        return int(self.stocks[symbol].address, 16) < int(self.usdg.address, 16)

    def _add_stock(self, symbol, fee, is_token0):
        while symbol not in self.stocks or self.is_token0(symbol) != is_token0:
            self.stocks[symbol] = StockStandInContract.deploy(self.node, self.firm, symbol)
        pair = self.stocks[symbol].address, self.usdg.address, fee
        self.run(self.uniswap.createPool(*pair))
        address, abi = self.uniswap.getPool(*pair).call(), uniswap("UniswapV3Pool")["abi"]
        pool = self.pools[symbol] = self.node.web3.eth.contract(address, abi=abi).functions
        self.run(pool.initialize(self._root(symbol, 200)))
        self.run(pool.increaseObservationCardinalityNext(50))
        self.run(self._maker.provide(address, 10**17))

    def _root(self, symbol, price):
        top, bottom = (
            (dollars(price), 10**20) if self.is_token0(symbol) else (10**20, dollars(price))
        )
        return isqrt((top << 192) // bottom)

    def run(self, function):
        data = bytes.fromhex(function._encode_transaction_data()[2:])
        self.node.send(self.stranger, function.address, data)
