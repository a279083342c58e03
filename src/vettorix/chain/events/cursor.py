"""How far a stream of events has got, in a form that shows if the chain has since changed."""

from typing import Annotated, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError
from pydantic.alias_generators import to_camel

from vettorix.errors import InputError

_HASH_BYTES: Final = 8
"""Enough to tell two forks apart, and a quarter of the text to store."""

_Checkpoint = tuple[NonNegativeInt, Annotated[str, Field(pattern="^[0-9a-f]{16}$")]]


def fingerprint(block_hash: bytes) -> str:
    """What a cursor keeps of a block's hash."""
    return block_hash[:_HASH_BYTES].hex()


class Cursor(BaseModel):
    """A place among the logs of one contract. Users store its text, so that has a version."""

    model_config = ConfigDict(
        frozen=True, strict=True, extra="forbid", alias_generator=to_camel, populate_by_name=True
    )

    version: Literal[1]
    chain_id: int | None
    """None until the chain has been read."""
    contract: str
    first_block: NonNegativeInt
    """Where the stream began, and where it begins again if every checkpoint is replaced."""
    checkpoints: tuple[_Checkpoint, ...]
    """Blocks that were read, newest first, each as its number and fingerprint."""
    log_index: NonNegativeInt | None
    """The last log taken from the newest checkpoint, or None if all of that block was."""

    @classmethod
    def at_start(cls, contract: str, first_block: int) -> Self:
        """The place before the first log of `first_block`."""
        return cls(
            version=1,
            chain_id=None,
            contract=contract,
            first_block=first_block,
            checkpoints=(),
            log_index=None,
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what `to_text` wrote, or raise `InputError`."""
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            raise InputError(
                "`cursor` is not the whole text of a stream's `cursor`, or is from a newer version "
                "of Vettorix. Store it unchanged, or give None to start from `first_block`."
            ) from None

    def to_text(self) -> str:
        """One line of JSON."""
        return self.model_dump_json(by_alias=True)

    @property
    def next_block(self) -> int:
        """The first block that may hold a log that is yet to be taken."""
        if not self.checkpoints:
            return self.first_block
        return self.checkpoints[0][0] + (self.log_index is None)

    def has_passed(self, block: int, log_index: int) -> bool:
        """Whether that log, which is in `next_block` or later, was already taken."""
        return self.log_index is not None and (block, log_index) <= (
            self.next_block,
            self.log_index,
        )

    def on(self, chain_id: int, contract: str) -> Self:
        """Tie it to a chain, or raise `InputError` if it follows another chain or contract."""
        if self.contract != contract or self.chain_id not in (None, chain_id):
            raise InputError(
                f"The cursor follows {self.contract!r} on chain {self.chain_id or chain_id}, and "
                f"this is {contract} on chain {chain_id}. Keep a cursor for each contract."
            )
        return self.model_copy(update={"chain_id": chain_id})

    def moved_to(self, block: int, block_hash: bytes, log_index: int | None = None) -> Self:
        """The place after a log of `block`, or with no `log_index`, after all of them."""
        # One checkpoint is kept for each doubling of age, so a few dozen reach back to the start.
        # Keeping the oldest of each, a rewind passes over at most three times the fork's depth.
        older = {
            (block - at).bit_length(): (at, mark) for at, mark in self.checkpoints if at < block
        }
        checkpoints = ((block, fingerprint(block_hash)), *older.values())
        return self.model_copy(update={"checkpoints": checkpoints, "log_index": log_index})

    def rewound(self, count: int = 1) -> Self:
        """The place that it had before its newest `count` checkpoints."""
        return self.model_copy(update={"checkpoints": self.checkpoints[count:], "log_index": None})
