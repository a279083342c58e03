"""USDG, stock tokens and their pools, deployed on a local chain."""

from collections.abc import Iterable, Mapping

from vettorix.chain import Address, Node, Signer
from vettorix.infra.network import pool_fee
from vettorix.sandbox.bindings.pool_factory import PoolFactoryStandInContract
from vettorix.sandbox.bindings.stock import StockStandInContract
from vettorix.sandbox.bindings.usdg import UsdgStandInContract


def deploy_tokens(
    node: Node, signer: Signer, symbols: Iterable[str]
) -> tuple[UsdgStandInContract, dict[str, StockStandInContract]]:
    """Deploy USDG, and a stock token for each symbol."""
    usdg = UsdgStandInContract.deploy(node, signer)
    return usdg, {symbol: StockStandInContract.deploy(node, signer, symbol) for symbol in symbols}


def deploy_pools(
    node: Node,
    signer: Signer,
    usdg: UsdgStandInContract,
    stocks: Mapping[str, StockStandInContract],
    feeds: Mapping[str, Address],
) -> Address:
    """Deploy a pool that follows each stock's feed, and return their factory."""
    pools = PoolFactoryStandInContract.deploy(node, signer)
    for symbol, stock in stocks.items():
        pools.create_pool(stock, usdg, pool_fee(symbol), feeds[symbol]).send(signer)
    return pools.address
