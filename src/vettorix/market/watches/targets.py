"""Working out whether a user means a token, a wallet or an exam."""

from typing import Final

from vettorix.chain import Address
from vettorix.chain.abi.address import DELEGATION_PREFIX, to_address
from vettorix.chain.bindings.vault import WritVaultContract
from vettorix.chain.contracts.exam import is_exam_id, parse_exam_id
from vettorix.chain.contracts.multicall import try_all
from vettorix.errors import InputError
from vettorix.infra.text import quote
from vettorix.market.market import ONE_TOKEN_MAX_AGE, Market
from vettorix.market.watches.tables import WatchKind

_KINDS: Final = {
    **{kind.value: kind for kind in WatchKind},
    "account": WatchKind.EXAM,
    "vault": WatchKind.EXAM,
}


def is_kind(word: str) -> bool:
    """Return whether a `word`, such as "wallet", names a kind of watch."""
    return word.lower() in _KINDS


def identify(market: Market, target: str, kind: str | None) -> tuple[WatchKind, str]:
    """Return a `target`'s kind, and its address or exam id. A vault stands for its exam."""
    if kind is not None and not is_kind(kind):
        raise InputError(
            f"{quote(kind)} is not a kind of watch. Choose from {', '.join(WatchKind)}."
        )
    forced, text = _KINDS[kind.lower()] if kind else None, target.strip()
    if is_exam_id(text) and forced in (None, WatchKind.EXAM):
        return WatchKind.EXAM, str(parse_exam_id(text))
    if forced is WatchKind.TOKEN or (forced is None and not text.lower().startswith("0x")):
        return WatchKind.TOKEN, market._catalogue.resolve(text)
    address = to_address(text, "wallet" if forced is WatchKind.WALLET else "address to watch")
    if forced is not WatchKind.WALLET and (exam_id := exam_of(market, address)):
        return WatchKind.EXAM, str(exam_id)
    if forced is WatchKind.EXAM:
        raise InputError(f"{address} is not a vault of this Desk. Give an exam's id or its vault.")
    return forced or (WatchKind.TOKEN if _is_token(market, address) else WatchKind.WALLET), address


def exam_of(market: Market, vault: Address) -> int | None:
    """Return the id of the exam that earned a `vault`, or None for any other address."""
    if market.network.desk is None:
        return None
    (owner,), _ = try_all(market.node, [WritVaultContract(market.node, vault).owner()])
    exams = market.desk.exams() if owner == market.desk.address else ()
    return next((each.id for each in exams if each.account and each.account.vault == vault), None)


def _is_token(market: Market, address: Address) -> bool:
    code = market.node.code(address)
    if not code or (
        len(code) == len(DELEGATION_PREFIX) + 20 and code.startswith(DELEGATION_PREFIX)
    ):
        return False
    state = market._sources.tokens.states([address], ONE_TOKEN_MAX_AGE, with_names=True)[address]
    return state.decimals is not None and state.supply is not None
