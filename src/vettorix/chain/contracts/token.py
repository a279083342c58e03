"""An ERC-20 token, with amounts as people write them."""

from functools import cached_property

from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.bindings.token import TokenContract
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Receipt
from vettorix.chain.tx.signer import Signer
from vettorix.errors import InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.formats import format_units
from vettorix.protocol.amounts import Amount, to_units


class Token:
    """An ERC-20 token, such as USDG or a stock, with amounts as people write them.

    Args:
        node: The connection.
        address: The token's address.
        symbol: What to call it, in place of the symbol that it gives itself.
    """

    def __init__(self, node: Node, address: AddressLike, *, symbol: str | None = None) -> None:
        self.contract = TokenContract(node, address)
        self._symbol = symbol

    @property
    def address(self) -> Address:
        """The token's address."""
        return self.contract.address

    @cached_property
    def symbol(self) -> str:
        """Its ticker, such as `USDG`."""
        return self._symbol or self.contract.symbol().call()

    @cached_property
    def decimals(self) -> int:
        """How many decimals its raw units have: 6 for USDG, 18 for a stock."""
        return self.contract.decimals().call()

    def balance_of(self, holder: AddressLike) -> int:
        """Read the balance of `holder`, in raw units."""
        return self.contract.balance_of(to_address(holder, "holder")).call()

    def transfer(
        self,
        signer: Signer,
        to: AddressLike,
        amount: Amount | None = None,
        *,
        units: int | None = None,
    ) -> Receipt:
        """Send tokens.

        Args:
            signer: The key that holds them.
            to: Who gets them.
            amount: How many, such as "1.50".
            units: The same amount in raw units, in place of `amount`.
        """
        to = to_address(to, "recipient")
        return self.contract.transfer(to, self.to_units(amount, units)).send(signer)

    def to_units(self, amount: Amount | None, units: int | None = None) -> int:
        """Convert an `amount` such as "1.50" to raw units, or check `units` that are raw already.

        Raises:
            InputError: Both or neither are given, or the amount is a float or is too fine.
        """
        if amount is not None and units is None:
            return to_units(amount, self.decimals, self.symbol)
        if amount is None and units is not None:
            return require_int(units, "units", least=0)
        raise InputError(f'Give one amount of {self.symbol}: either as "1.50", or in raw `units`.')

    def format(self, units: int) -> str:
        """Write raw `units` as `1.50 USDG`."""
        return f"{format_units(require_int(units, 'units'), self.decimals)} {self.symbol}"

    def __repr__(self) -> str:
        return repr(self.contract)
