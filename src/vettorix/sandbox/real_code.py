"""Uniswap's and Chainlink's own contracts, from the npm packages that publish their bytecode."""

import json
from pathlib import Path
from typing import Final, Self

from attrs import frozen

from vettorix.chain import Address, Node, Signer
from vettorix.chain.abi.codec import encode
from vettorix.errors import FileError

_UNISWAP: Final = "@uniswap/v3-core/artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory.json"
_PROXY: Final = "EACAggregatorProxy.json"


@frozen
class RealCode:
    """Their creation code. It is not ours, so the package does not hold it."""

    uniswap: bytes
    proxy: bytes

    @classmethod
    def load(cls, node_modules: Path) -> Self:
        """Read both from a clone's `node_modules`, as `make test` leaves it."""
        return cls(
            _read(node_modules / _UNISWAP, "bytecode"),
            _read(node_modules / _PROXY, "compilerOutput", "evm", "bytecode", "object"),
        )

    def deploy_uniswap(self, node: Node, signer: Signer) -> Address:
        """A Uniswap v3 factory."""
        return _create(node, signer, self.uniswap)

    def deploy_proxy(self, node: Node, signer: Signer, aggregator: Address) -> Address:
        """A Chainlink proxy, open to all, whose first phase is `aggregator`."""
        arguments = encode("proxy", ["address", "uint160"], [aggregator, 0])
        return _create(node, signer, self.proxy + arguments)


def _create(node: Node, signer: Signer, code: bytes) -> Address:
    address = node.send(signer, None, code).contract_address
    assert address is not None
    return address


def _read(path: Path, *keys: str) -> bytes:
    remedy = "`make node_modules/.installed` fetches it in a clone."
    try:
        found = json.loads(path.read_bytes())
        for key in keys:
            found = found[key]
        return bytes.fromhex(found.removeprefix("0x"))
    except OSError as error:
        raise FileError(str(path), f"it cannot be read ({error.strerror}). {remedy}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise FileError(str(path), f"it holds no bytecode. {remedy}") from None
