"""Who signs a transaction."""

from typing import Any, Protocol, runtime_checkable

from vettorix.errors import InputError
from vettorix.infra.arguments import wrong_type


class Signed(Protocol):
    """A signed transaction."""

    @property
    def raw_transaction(self) -> bytes:
        """What is sent to the node."""


class Signer(Protocol):
    """Holds a key. An `eth_account` account is one; so can a wrapper of a hardware key be."""

    @property
    def address(self) -> str:
        """The key's address."""

    def sign_transaction(self, transaction: Any, /) -> Signed:
        """Sign `transaction`, an EIP-1559 one in the dict that `eth_account` takes."""


@runtime_checkable
class Delegator(Signer, Protocol):
    """A signer that can also delegate its account. An `eth_account` account is one."""

    def sign_authorization(self, authorization: dict[str, Any], /) -> Any:
        """Sign an EIP-7702 authorisation, for a transaction's `authorizationList`."""

    def sign_message(self, message: Any, /) -> Any:
        """Sign an `eth_account` `SignableMessage`. The result has a `signature`."""


def require_signer(signer: object) -> None:
    """Refuse what cannot sign. Unlike `isinstance`, this lets in a wrapper that forwards calls."""
    if not hasattr(signer, "sign_transaction"):
        raise wrong_type("signer", signer, Signer)


def to_delegator(signer: Signer) -> Delegator:
    """Refuse a signer that signs only transactions."""
    if not isinstance(signer, Delegator):
        raise InputError(
            "This signer cannot delegate: it needs sign_authorization and sign_message."
        )
    return signer
