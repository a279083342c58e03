"""Grants on disk: the latest of each owner on each chain."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Final

from attrs import evolve

from vettorix.assistant.delegation.grant import Grant, GrantMethod
from vettorix.chain.abi.address import Address, to_address
from vettorix.errors import StorageError
from vettorix.infra.database import Database

# A row holds terms, from which `Grant` builds the caveats: other caveats need a new version.
_MIGRATIONS: Final = [
    [
        """CREATE TABLE grants (
            chain_id INTEGER, owner TEXT, session TEXT NOT NULL, position TEXT,
            start INTEGER NOT NULL, expiry INTEGER NOT NULL, calls INTEGER NOT NULL,
            nonce TEXT NOT NULL, salt TEXT NOT NULL,
            decrease_signature BLOB NOT NULL, collect_signature BLOB NOT NULL,
            PRIMARY KEY (chain_id, owner)
        )"""
    ],
    # Ids with spaces between. Each column of signatures holds one for each id, end to end.
    ["ALTER TABLE grants RENAME COLUMN position TO positions"],
]
_SIGNATURE_BYTES: Final = 65
FILE_NAME: Final = "delegation.sqlite"


class GrantStore:
    """The grants in a folder's `delegation.sqlite`."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / FILE_NAME, _MIGRATIONS)

    def save(self, grant: Grant) -> None:
        """Keep a signed grant in place of its owner's last."""
        parties = grant.chain_id, grant.owner, grant.session
        positions = grant.positions and " ".join(map(str, grant.positions))
        terms = positions, grant.start, grant.expiry, grant.calls, str(grant.nonce), str(grant.salt)
        signatures = (
            b"".join(grant.signatures[part] for part in grant.parts if part[0] is method)
            for method in GrantMethod
        )
        row = (*parties, *terms, *signatures)
        with self._database.transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO grants VALUES (?,?,?,?,?,?,?,?,?,?,?)", row)

    def load(self, chain_id: int, owner: Address) -> Grant | None:
        """Return an owner's grant, or raise `StorageError` if it is not what the owner signed."""
        with self._database.transaction() as db:
            query = "SELECT * FROM grants WHERE chain_id = ? AND owner = ?"
            row = db.execute(query, (chain_id, owner)).fetchone()
        if row is None:
            return None
        if grant := _authentic(row):
            return grant
        raise StorageError(
            f"The grant in {self._database.path} is not what {owner} signed. "
            "Move the file away, and revoke: that works without it."
        )


# Recovering a signer takes longer than all the reads of a status.
@lru_cache(maxsize=64)
def _authentic(row: tuple[Any, ...]) -> Grant | None:
    chain_id, owner, session, positions, start, expiry, calls, nonce, salt, *columns = row
    try:
        grant = Grant(
            chain_id=chain_id,
            owner=owner,
            session=to_address(session),
            positions=None if positions is None else tuple(map(int, positions.split())),
            start=start,
            expiry=expiry,
            calls=calls,
            nonce=int(nonce),
            salt=int(salt),
        )
        signatures = (
            column[at : at + _SIGNATURE_BYTES]
            for column in columns
            for at in range(0, len(column), _SIGNATURE_BYTES)
        )
        grant = evolve(grant, signatures=dict(zip(grant.parts, signatures, strict=True)))
        return grant if grant.is_authentic() else None
    # The signature libraries have errors of their own, with no common base, for a damaged one.
    except Exception:  # noqa: BLE001
        return None
