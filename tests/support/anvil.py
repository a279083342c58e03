"""A real node on loopback, and keys that can pay on it."""

from eth_account import Account

import scripts.anvil


def anvil(*flags):
    """Every state stays in memory. By default, past 500 blocks, each new one writes a file."""
    return scripts.anvil.anvil("--prune-history", 1_000_000, *flags)


class OnAnvil:
    """Anvil's own methods, for a fixture that has a `node`."""

    def rpc(self, method, *params):
        return self.node.web3.manager.request_blocking(method, list(params))

    def advance(self, seconds):
        self.rpc("evm_mine", self.node.block().timestamp + seconds)

    def save(self):
        self._snapshot = self.rpc("evm_snapshot")

    def reset(self):
        """Go back to the last `save`. Anvil forgets a snapshot once it is used."""
        self.rpc("evm_revert", self._snapshot)
        self.save()


def funded_key(node, number):
    key = Account.from_key(number.to_bytes(32))
    node.web3.provider.make_request("anvil_setBalance", [key.address, hex(10**21)])
    return key
