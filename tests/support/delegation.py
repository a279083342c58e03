"""MetaMask's delegation framework and Uniswap's position manager on anvil, at their addresses."""

import json
import re
from math import isqrt

from eth_abi import abi

from tests.support.anvil import OnAnvil, funded_key
from tests.support.chains import deploy, uniswap
from tests.support.paths import ROOT
from vettorix.assistant.delegation.contracts import FRAMEWORK, MANAGER, POSITION_MANAGER
from vettorix.chain import Node
from vettorix.chain.bindings.pool import PoolContract
from vettorix.infra.network import Network, Stock
from vettorix.sandbox.bindings.maker import MarketMakerContract
from vettorix.sandbox.bindings.stock import StockStandInContract
from vettorix.sandbox.bindings.usdg import UsdgStandInContract

MODULES = ROOT / "node_modules"
CHAIN_ID = 4_663

_CREATE2 = "0x4e59b44847b379578588920cA78FbF26c0B4956C"
_SALT = b"GATOR".ljust(32, b"\0")
_ARGUMENTS = {
    "DelegationManager": ["0xB0403B32f54d0Bd752113f4009e8B534C6669f44"],
    "EIP7702StatelessDeleGator": [MANAGER.address, "0x0000000071727De22E5E9d8BAf0edAc6f37da032"],
}
(MANAGER_OWNER,) = _ARGUMENTS["DelegationManager"]
# npm's build differs from the deployed one only in the compiler's hash of its sources. With these,
# from MetaMask's deployment records, CREATE2 gives the real addresses, which proves the code equal.
_SOURCE_HASHES = {
    "AllowedCalldataEnforcer": "860b8be6a7e9f218173e7b97e4f7d5d6522ab0118af89a815fcf60520e952ed4",
    "AllowedMethodsEnforcer": "9b5da9243dcd3815a06d34a51586ce02e6c67b993be22c2b463556cf3e0f77b4",
    "AllowedTargetsEnforcer": "c8822d4c7275ef8dedf0f20285c1cb5687e2081aef67716a170ae9a2f3de5001",
    "DelegationManager": "c2284ea0163aafd9aee402e7645e9db93d0c27667921732dd0458883520a4752",
    "EIP7702StatelessDeleGator": "d057b8f9a4d5cb46c51c1004ce8cae8dcd3c06323da26ccdfd3dd38584a43adb",
    "LimitedCallsEnforcer": "2c3f46b0859baa05ad68ac999840f0730e6a8b3553b600a51784470af7b87c1d",
    "NonceEnforcer": "a9f5ef425adf403ab9ba4e7eb77d33d90a09d017b94aa31d1c936c4da108e6f0",
    "TimestampEnforcer": "937c24aea9e01f448cb62e2b3be0bdd7f808e5688cca18b12ff45cb1dabdc7b0",
    "ValueLteEnforcer": "aaa65c38bf913adb3b6476a0d2d501b6b9e881c6a33b33b16dd8081cbc1b61ce",
}


def deploy_metamask(node, key, name):
    """Send what MetaMask sent to deploy a contract."""
    module = MODULES / "@metamask" / "delegation-abis" / "dist" / "bytecode" / f"{name}.mjs"
    code = re.search(r'"0x(\w+)"', module.read_text())[1]
    code = re.sub(r"(?<=a2646970667358221220)\w{64}", _SOURCE_HASHES[name], code)
    arguments = _ARGUMENTS.get(name, [])
    encoded = abi.encode(["address"] * len(arguments), arguments)
    node.send(key, _CREATE2, _SALT + bytes.fromhex(code) + encoded)


class DelegationChain(OnAnvil):
    """NVDA at $200 in a real pool. `owner` has positions 1 and 2, and `stranger` has 3.

    Each is about 10% either side of the price. Its clock stands still.
    """

    def __init__(self, url):
        self.url = url
        self.node = node = Node.connect(url, remember=False)
        self.rpc("anvil_setBlockTimestampInterval", 0)
        self.owner, self.session, self.stranger = (funded_key(node, n) for n in (1, 2, 3))
        for each in FRAMEWORK:
            deploy_metamask(node, self.stranger, each.name)

        factory = deploy(node, uniswap("UniswapV3Factory"))
        self.uniswap = self._install_position_manager(factory.address)
        self.usdg = UsdgStandInContract.deploy(node, self.stranger)
        self.stock = StockStandInContract.deploy(node, self.stranger, "NVDA")
        while int(self.stock.address, 16) > int(self.usdg.address, 16):
            self.stock = StockStandInContract.deploy(node, self.stranger, "NVDA")
        self.tokens = self.stock, self.usdg
        self._pair = self.stock.address, self.usdg.address, 500
        self.send(self.stranger, "createAndInitializePoolIfNecessary", *self._pair, _root(200))
        self.pool = PoolContract(node, factory.getPool(*self._pair).call())
        self._maker = MarketMakerContract.deploy(node, self.stranger)
        self._maker.provide(self.pool, 10**15).send(self.stranger)
        for token in self.tokens:
            token.mint(self.stranger, 10**30).send(self.stranger)
            token.approve(POSITION_MANAGER, 10**30).send(self.stranger)
        for holder in (self.owner, self.owner, self.stranger):
            self.mint(holder)

        self.network = Network(
            name="local",
            chain_id=CHAIN_ID,
            rpc=(url,),
            usdg=self.usdg.address,
            uniswap_v3_factory=factory.address,
            symbols={"NVDA": Stock(feed=self.stock.address, token=self.stock.address, fee=500)},
        )
        self.save()

    def move_price(self, dollars):
        self._maker.move_to(self.pool, _root(dollars)).send(self.stranger)

    def mint(self, holder, ticks=(-224_340, -222_340)):
        """A position of up to 10 NVDA and 2,000 USDG, paid for by the stranger."""
        amounts = 10 * 10**18, 2_000 * 10**6, 0, 0
        self.send(self.stranger, "mint", (*self._pair, *ticks, *amounts, holder.address, 2**64))

    def calldata(self, method, *arguments):
        """By Uniswap's own ABI."""
        return bytes.fromhex(self.uniswap.encode_abi(method, arguments)[2:])

    def send(self, key, method, *arguments):
        self.node.send(key, POSITION_MANAGER, self.calldata(method, *arguments))

    def balances(self, holder):
        return tuple(token.balance_of(holder).call() for token in self.tokens)

    def nonce(self, key):
        return self.node.web3.eth.get_transaction_count(key.address)

    def _install_position_manager(self, factory):
        """Run its constructor where it lives on Robinhood Chain, and keep what that returns."""
        artifact = json.loads((MODULES / "NonfungiblePositionManager.json").read_text())
        arguments = abi.encode(["address", "uint160", "uint160"], [factory, 1, 0])
        self.rpc("anvil_setCode", POSITION_MANAGER, artifact["bytecode"] + arguments.hex())
        code = self.node.call(POSITION_MANAGER, b"")
        self.node.send(self.stranger, POSITION_MANAGER, b"")
        self.rpc("anvil_setCode", POSITION_MANAGER, "0x" + code.hex())
        return self.node.web3.eth.contract(POSITION_MANAGER, abi=artifact["abi"])


def _root(dollars):
    return isqrt((int(dollars * 10**6) << 192) // 10**18)
