"""A real Safe, from its makers' bytecode, that executes a batch as their Builder would."""

import json

from eth_account import Account
from hexbytes import HexBytes

from tests.support.paths import ROOT
from vettorix.chain.abi.address import ZERO_ADDRESS

_ARTIFACTS = ROOT / "node_modules/@safe-global/safe-smart-account/build/artifacts/contracts"
_CALL, _DELEGATE_CALL = 0, 1


class Multisig:
    """Two of its three owners sign, and `payer` pays the gas."""

    def __init__(self, node, payer):
        self.node, self.payer = node, payer
        keys = (Account.from_key(number.to_bytes(32)) for number in (701, 702, 703))
        # A Safe takes signatures in the order of their owners' addresses.
        self.owners = sorted(keys, key=lambda key: key.address.lower())
        self.singleton = self._deploy("", "SafeL2")
        self._multi_send = self._deploy("libraries", "MultiSendCallOnly")
        factory = self._deploy("proxies", "SafeProxyFactory")
        owners, none = [key.address for key in self.owners], ZERO_ADDRESS
        setup = self.singleton.encode_abi("setup", [owners, 2, none, b"", none, none, 0, none])
        creation = [self.singleton.address, setup, 0]
        self.address = factory.functions.createProxyWithNonce(*creation).call()
        self._send(factory.address, factory.encode_abi("createProxyWithNonce", creation))
        self.contract = node.web3.eth.contract(self.address, abi=self.singleton.abi)

    def execute(self, path):
        return self._send(self.address, self.signed(path))

    def signed(self, path):
        """The calldata of `execTransaction`, with `safeTxGas` at 0."""
        calls = [
            (each["to"], self._encode(each))
            for each in json.loads(path.read_text())["transactions"]
        ]
        (to, data), operation = calls[0], _CALL
        if len(calls) > 1:
            packed = b"".join(
                bytes([_CALL]) + HexBytes(to) + bytes(32) + len(data).to_bytes(32) + data
                for to, data in calls
            )
            to, operation = self._multi_send.address, _DELEGATE_CALL
            data = self._multi_send.encode_abi("multiSend", [packed])
        fields = [to, 0, data, operation, 0, 0, 0, ZERO_ADDRESS, ZERO_ADDRESS]
        nonce = self.contract.functions.nonce().call()
        digest = self.contract.functions.getTransactionHash(*fields, nonce).call()
        signatures = b"".join(key.unsafe_sign_hash(digest).signature for key in self.owners[:2])
        return self.contract.encode_abi("execTransaction", [*fields, signatures])

    def _encode(self, item):
        """With web3's encoder, so that the library's own is not both writer and judge."""
        assert item["value"] == "0"
        if item["data"]:
            return bytes(HexBytes(item["data"]))
        method, values = item["contractMethod"], []
        for each in method["inputs"]:
            text = item["contractInputsValues"][each["name"]]
            assert isinstance(text, str)
            values.append(json.loads(text) if each["type"].startswith(("uint", "bool")) else text)
        contract = self.node.web3.eth.contract(abi=[method | {"type": "function"}])
        return bytes(HexBytes(contract.encode_abi(method["name"], values)))

    def _deploy(self, folder, name):
        artifact = json.loads((_ARTIFACTS / folder / f"{name}.sol" / f"{name}.json").read_text())
        address = self._send(None, artifact["bytecode"]).contract_address
        return self.node.web3.eth.contract(address, abi=artifact["abi"])

    def _send(self, to, data):
        return self.node.send(self.payer, to, bytes(HexBytes(data)), idempotent=True)
