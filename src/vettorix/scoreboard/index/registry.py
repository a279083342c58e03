"""The events of an ERC-8004 identity registry."""

from attrs import frozen

from vettorix.chain.abi.codec import decode
from vettorix.errors import ChainError
from vettorix.scoreboard.index import rows
from vettorix.scoreboard.index.rows import EventRow


@frozen
class RegistryChange:
    """What one event says of an identity. A field that it says nothing of is None."""

    agent_id: int
    is_new: bool = False
    owner: str | None = None
    uri: str | None = None
    wallet: str | None = None
    """The trading wallet from now on, which is not the owner. Empty if the binding is cleared."""


def read_change(event: EventRow) -> RegistryChange | None:
    """Decode one of the registry's logs; None if it bears on no track record."""
    try:
        match event.topics.split():
            case [rows.REGISTERED, id_, owner]:
                (uri,) = decode(["string"], event.data)
                return RegistryChange(int(id_, 16), True, rows.topic_to_address(owner), uri)
            case [rows.URI_UPDATED, id_, _]:
                return RegistryChange(int(id_, 16), uri=decode(["string"], event.data)[0])
            case [rows.TRANSFER, _, owner, id_]:
                return RegistryChange(int(id_, 16), owner=rows.topic_to_address(owner))
            case [rows.METADATA_SET, id_, rows.AGENT_WALLET]:
                return RegistryChange(
                    int(id_, 16), wallet=_wallet(decode(["bytes"] * 2, event.data)[1])
                )
    except ValueError:
        raise ChainError(
            f"{event.address} is not an ERC-8004 registry: its log in block {event.block} does "
            "not fit. Check the network's identityRegistry."
        ) from None
    return None


def _wallet(value: bytes) -> str:
    # Unbinding, and any transfer of the identity, emit no bytes at all. A whole word is padded.
    address = value[12:] if len(value) == 32 and not any(value[:12]) else value[:20]
    return "0x" + address.hex() if len(address) == 20 and any(address) else ""
