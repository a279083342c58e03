"""Whether a Desk is what it claims to be: this project's code, on the network's own market.

Each check returns what it found, or raises `ChainError` with what is wrong. None can see storage
that a false constructor wrote before it left genuine code behind.
"""

from vettorix.chain.abi.address import ZERO_ADDRESS, to_address
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.bindings.guard import GuardContract
from vettorix.chain.bindings.vault import WritVaultContract
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.listing import Listing
from vettorix.chain.contracts.releases import is_genuine
from vettorix.errors import ChainError
from vettorix.infra.network import Network, built_in_network

NO_TRADE_GUARD = "its vaults do not refuse a trade that is off the feed or over the loss limit"


def reference_network(given: Network, chain_id: int) -> Network:
    """The built-in network of a chain, if there is one: a firm's file can name any address."""
    return built_in_network(chain_id) or given


def check_code(desk: Desk) -> str:
    """Check the code of the Desk, of its forward exams, and of its accounts' guard."""
    if not is_genuine(desk.contract):
        raise ChainError("it is not the code of any release that this version knows")
    if desk.terms.guard is None:
        return "genuine, of version 0.1.0: no loss limit, and unsold stock earns a payee nothing"
    if not is_genuine(GuardContract(desk.node, desk.contract.guard_implementation().call())):
        raise ChainError("the guard that it gives each account is not genuine")
    if desk.contract.forward_exams().call() == ZERO_ADDRESS:
        return "genuine, with guarded accounts"
    if not (forward := desk.forward_exams()):
        raise ChainError("its forward exams are not genuine, or are another Desk's")
    return f"genuine, with guarded accounts, and forward exams at {forward.address}"


def check_factory(desk: Desk, network: Network) -> str:
    """The code of its factory and vaults, and the USDG and the Uniswap that they use."""
    factory = WritFactoryContract(desk.node, desk.factory())
    market = to_address(network.usdg), to_address(network.uniswap_v3_factory)
    if (factory.usdg().call(), factory.v3_factory().call()) != market:
        raise ChainError(f"its USDG or its Uniswap is not {network.name}'s own")
    if desk.usdg.address != market[0]:
        raise ChainError(f"the Desk's USDG is not {network.name}'s own")
    if network == built_in_network(network.chain_id) and factory.address == network.writ_factory:
        return f"Writbound's: {NO_TRADE_GUARD}"
    if not is_genuine(factory):
        raise ChainError("it is not the code of any release that this version knows")

    vault = WritVaultContract(desk.node, factory.implementation().call())
    if not is_genuine(vault):
        raise ChainError("the code that it gives each vault is not genuine")
    if (vault.usdg().call(), vault.v3_factory().call()) != market:
        raise ChainError(f"its vaults' USDG or Uniswap is not {network.name}'s own")
    return "genuine" if desk.guards_trades() else f"genuine, but {NO_TRADE_GUARD}"


def check_listings(desk: Desk, network: Network) -> str:
    """Each symbol's feed, token and pool. One that the network lacks is named, not vouched for."""
    owners = {to_address(stock.token): symbol for symbol, stock in network.symbols.items()}
    faults, same, unknown = [], [], []
    for each in desk.listings():
        if each.symbol in network.symbols:
            faults += listing_faults(each, network)
            same.append(each.symbol)
        elif each.token in owners:
            faults.append(f"{each.symbol} has the token of {owners[each.token]}")
        else:
            unknown.append(each.symbol)
    if faults:
        raise ChainError("; ".join(faults))
    found = [f"{network.name}'s own for {', '.join(same)}"] * bool(same)
    found += [f"NOT CHECKED for {', '.join(unknown)}, which {network.name} lacks"] * bool(unknown)
    return "; ".join(found) or "it lists none"


def listing_faults(listing: Listing, network: Network) -> list[str]:
    """Say where a listing differs from the stock of that symbol in `network`."""
    stock = network.symbols[listing.symbol]
    pairs: dict[str, tuple[object, object]] = {
        "feed": (listing.feed, to_address(stock.feed)),
        "token": (listing.token, to_address(stock.token)),
    }
    # The tier picks the pool. One at another tier may be empty, or be the firm's to empty.
    if listing.allowed:
        pairs["fee tier"] = listing.fee, stock.fee
    return [
        f"{listing.symbol}'s {part} is {listed}, not {network.name}'s own {own}"
        for part, (listed, own) in pairs.items()
        if listed != own
    ]
