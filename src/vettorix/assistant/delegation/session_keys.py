"""The session key: one from the environment, or a new one in an encrypted keystore."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Final

from eth_account import Account

from vettorix.chain import Address, Signer, key_from_environment, key_from_keystore
from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError
from vettorix.infra.environment import read_variable, unquote
from vettorix.infra.files import write_file

KEY_VARIABLE: Final = "VETTORIX_SESSION_KEY"
PASSWORD_VARIABLE: Final = "VETTORIX_SESSION_PASSWORD"


class SessionKeys:
    """Keystores in a folder. `ask` gives the password, if the environment has none."""

    def __init__(self, folder: Path, ask: Callable[[], str] | None) -> None:
        self._folder, self._ask = folder / "session-keys", ask

    def make(self) -> Address:
        """Return the address of the environment's key, or else of a new key that it has stored."""
        if key := key_from_environment(KEY_VARIABLE):
            return to_address(key)
        account = Account.create()
        keystore = Account.encrypt(account.key, unquote(self._password()))
        write_file(self._path(account.address), json.dumps(keystore), private=True)
        return to_address(account)

    def open(self, address: Address) -> Signer:
        """Return the key of an address, from the environment or its keystore."""
        key, path = key_from_environment(KEY_VARIABLE), self._path(address)
        if (key is None or key.address != address) and path.exists():
            key = key_from_keystore(path, self._password)
        if key is None or key.address != address:
            raise InputError(
                f"The session key {address} is not in {KEY_VARIABLE} or in {path}. "
                "Restore it, or revoke the grant and prepare again."
            )
        return key

    def _path(self, address: str) -> Path:
        return self._folder / f"{address}.json"

    def _password(self) -> str:
        if read_variable(PASSWORD_VARIABLE):
            return os.environ[PASSWORD_VARIABLE]
        if self._ask and unquote(password := self._ask()):
            return password
        raise InputError(
            f"The session key's keystore needs a password. Set {PASSWORD_VARIABLE}, "
            f"or put a key of your own in {KEY_VARIABLE}."
        )
