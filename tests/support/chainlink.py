"""Feeds on anvil, behind Chainlink's own proxy bytecode."""

import attrs
from eth_abi import encode

from tests.support.anvil import OnAnvil, funded_key
from tests.support.paths import ROOT
from vettorix.chain import Node
from vettorix.protocol.hashing import keccak256
from vettorix.protocol.tape import round_id, split_phases
from vettorix.sandbox.bindings.aggregator import AggregatorStandInContract
from vettorix.sandbox.bindings.multicall import Multicall3StandInContract
from vettorix.sandbox.market import feed_address, feed_code
from vettorix.sandbox.real_code import RealCode

REAL_CODE = RealCode.load(ROOT / "node_modules")


class Chainlink(OnAnvil):
    def __init__(self, url):
        self.url, self.node = url, Node.connect(url, remember=False)
        self._key, self._count = funded_key(self.node, 1), 0
        self.aggregators = {}
        self.multicall = Multicall3StandInContract.deploy(self.node, self._key).address

    def travel_to(self, timestamp):
        self.rpc("evm_mine", timestamp)

    def feed(self, rounds):
        """A proxy with an aggregator for each phase, from 1 on, of `rounds`."""
        first, *later = (self._aggregator(phase) for phase in split_phases(rounds))
        proxy = REAL_CODE.deploy_proxy(self.node, self._key, first)
        for aggregator in later:
            for step in (b"proposeAggregator(address)", b"confirmAggregator(address)"):
                self.node.send(
                    self._key, proxy, keccak256(step)[:4] + encode(["address"], [aggregator])
                )
        self.aggregators[proxy] = [first, *later]
        return proxy

    def _aggregator(self, phase):
        self._count += 1
        recording = feed_address(f"recording {self._count}")
        code = feed_code([attrs.evolve(each, id=round_id(1, each.number)) for each in phase])
        self.rpc("anvil_setCode", recording, "0x" + code.hex())
        return AggregatorStandInContract.deploy(self.node, self._key, recording).address
