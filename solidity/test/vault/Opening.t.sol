// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";

import {IRealPool} from "../../sandbox/MarketMaker.sol";
import {WritCustody} from "../../src/WritCustody.sol";
import {WritFactory} from "../../src/WritFactory.sol";
import {WritVault} from "../../src/WritVault.sol";
import {IWritCustody, Writ} from "../../src/interfaces/IWritCustody.sol";
import {IWritFactory} from "../../src/interfaces/IWritFactory.sol";
import {VaultTest} from "./VaultTest.sol";

contract OpeningTest is VaultTest {
    function test_OpeningLogsEachStepInOrderAndNothingElse() public {
        address other = otherStock();
        address otherPool = uniswap.getPool(other, address(usdg), FEE);
        address next = vm.computeCreateAddress(address(factory), vm.getNonce(address(factory)));
        Writ memory writ = defaultWrit();
        writ.quashed = true;

        vm.expectEmit(next);
        emit Ownable.OwnershipTransferred(address(0), owner);
        vm.expectEmit(next);
        emit IWritCustody.AgentSet(agent);
        vm.expectEmit(next);
        emit IWritCustody.WritSet(TRADE_CAP, DAY_CAP, 13, 21, writ.expiry, 100);
        vm.expectEmit(next);
        emit IWritCustody.Quashed(true);
        vm.expectEmit(next);
        emit IWritCustody.PoolPinned(address(stock), address(pool), FEE);
        vm.expectEmit(next);
        emit IWritCustody.Allowed(address(stock), true);
        vm.expectEmit(next);
        emit IWritCustody.PoolPinned(other, otherPool, FEE);
        vm.expectEmit(next);
        emit IWritCustody.Allowed(other, true);
        vm.expectEmit(address(factory));
        emit IWritFactory.WritOpened(1, owner, next, agent);
        open(writ, list(address(stock), other), tiers(FEE));

        // The same again, less `Quashed`.
        vm.recordLogs();
        vault = open(defaultWrit(), list(address(stock), other), tiers(FEE));
        vm.assertEq(logsOf(address(vault)).length, 7);
    }

    function test_ANewVaultShowsWhatItWasOpenedWith() public view {
        vm.assertEq(vault.owner(), owner);
        vm.assertEq(vault.pendingOwner(), address(0));
        vm.assertEq(vault.agent(), agent);
        vm.assertEq(abi.encode(vault.writ()), abi.encode(defaultWrit()));
        vm.assertEq(vault.allowList(), list(address(stock)));
        vm.assertEq(vault.seenTokens(), list(address(stock)));
        vm.assertEq(vault.pinnedPool(address(stock)), address(pool));
        vm.assertEq(vault.poolFee(address(stock)), FEE);
        vm.assertEq(vault.seq(), 0);
        vm.assertEq(vault.leftToday(), DAY_CAP);
        vm.assertEq(vault.writFactory(), address(factory));
        bytes memory fixedValues = abi.encode(usdg, uniswap, address(stock).codehash);
        vm.assertEq(abi.encode(vault.usdg(), vault.v3Factory(), vault.stockCodehash()), fixedValues);
        vm.assertEq(
            abi.encode(factory.usdg(), factory.v3Factory(), factory.stockCodehash()), fixedValues
        );
    }

    function test_TheConstantsAreThoseOfTheDeployedVault() public view {
        vm.assertEq(
            abi.encode(vault.QUASHED(), vault.EXPIRED(), vault.OFF_HOURS(), vault.NOT_ALLOWED()),
            abi.encode(1, 2, 3, 4)
        );
        vm.assertEq(abi.encode(vault.OVER_TRADE_CAP(), vault.OVER_DAY_CAP()), abi.encode(5, 6));
        vm.assertEq(abi.encode(vault.NOT_QUOTE_PAIR(), vault.SLIPPAGE()), abi.encode(7, 8));
        vm.assertEq(
            abi.encode(vault.TWAP_WINDOW(), vault.MAX_REASON(), vault.MAX_SLIPPAGE_LIMIT()),
            abi.encode(300, 280, 1000)
        );
        vm.assertEq(abi.encodePacked(vault.execute.selector), hex"d2d2b535");
        vm.assertEq(abi.encodePacked(factory.open.selector), hex"1f69c648");
    }

    function test_EachCheckOfAnOpeningBeatsTheLaterOnes() public {
        Writ memory writ;
        agent = address(0);
        cannotOpen(writ, address(0), FEE, errorOf(IWritCustody.ZeroAddress.selector));
        agent = owner;
        cannotOpen(writ, address(0), FEE, errorOf(IWritCustody.RoleClash.selector));
        agent = stranger;
        cannotOpen(writ, address(0), FEE, errorOf(IWritCustody.BadWrit.selector));
        writ = defaultWrit();
        cannotOpen(writ, address(0), FEE, noPool(address(0), FEE));
        cannotOpen(writ, address(0), 0, abi.encodeWithSelector(IWritCustody.BadToken.selector, 0));
        cannotOpen(
            writ, address(usdg), 0, abi.encodeWithSelector(IWritCustody.BadToken.selector, usdg)
        );
        cannotOpen(
            writ, stranger, 0, abi.encodeWithSelector(IWritCustody.NotStockToken.selector, stranger)
        );
        address poolless = address(newStock("ORCL"));
        cannotOpen(writ, poolless, 0, noPool(poolless, 0));
        cannotOpen(writ, address(stock), 3000, noPool(address(stock), 3000));
        vm.assertEq(factory.count(), 1);
    }

    function test_ATokenWithOtherCodeNeedsAFactoryThatChecksNone() public {
        address other = otherStock();
        vm.etch(other, abi.encodePacked(other.code, hex"00"));
        bytes memory failure = abi.encodeWithSelector(IWritCustody.NotStockToken.selector, other);
        cannotOpen(defaultWrit(), other, FEE, failure);

        factory = new WritFactory(address(uniswap), address(usdg), 0);
        vm.assertTrue(open(defaultWrit(), list(other), tiers(FEE)).allowed(other));
    }

    function test_WithNoFeeTheDeepestPoolIsPinnedAndATieGoesToTheLowerTier() public {
        address token = address(newStock("TSLA"));
        IRealPool dearest = newPool(token, 10_000, 0);
        vm.assertEq(tierChosenFor(token), 10_000);
        newPool(token, 3000, 0);
        vm.assertEq(tierChosenFor(token), 3000);
        newPool(token, 500, 7);
        vm.assertEq(tierChosenFor(token), 500);
        uniswap.enableFeeAmount(100, 1);
        newPool(token, 100, 7);
        vm.assertEq(tierChosenFor(token), 100);
        maker.provideBetween(dearest, 0, 200, 1e6);
        vm.assertEq(tierChosenFor(token), 100);
        maker.provide(dearest, 8);
        vm.assertEq(tierChosenFor(token), 10_000);
    }

    function test_ANamedTierHoldsAgainstADeeperPool() public {
        newPool(address(stock), 10_000, 2 * DEPTH);
        vault = open(defaultWrit(), list(address(stock)), tiers(FEE));
        setAllowed(address(stock), true);
        vm.assertEq(vault.poolFee(address(stock)), FEE);
    }

    function test_AStockListedTwiceIsListedOnce() public {
        vault = open(defaultWrit(), list(address(stock), address(stock)), tiers(FEE));
        vm.assertEq(vault.allowList(), list(address(stock)));
        vm.assertEq(vault.seenTokens(), list(address(stock)));
    }

    function test_NobodyCanInitializeAVaultAgainOrTheImplementationAtAll() public {
        address[2] memory targets = [address(vault), factory.implementation()];
        for (uint256 i; i < targets.length; ++i) {
            cannotInitialize(targets[i], stranger);
            cannotInitialize(targets[i], owner);
            cannotInitialize(targets[i], address(factory));
        }
        vm.assertFalse(factory.isWrit(factory.implementation()));
    }

    function test_AStrangersOwnCloneCannotBeInitializedAndIsNoVault() public {
        address clone = Clones.clone(factory.implementation());
        cannotInitialize(clone, address(this));
        vm.assertFalse(factory.isWrit(clone));
    }

    function test_TheFactoryPagesThroughItsVaults() public {
        address first = address(vault);
        vm.prank(stranger);
        address second = factory.open(agent, defaultWrit(), new address[](0), new uint24[](0));
        address third = address(open(defaultWrit(), list(address(stock)), tiers(FEE)));

        vm.assertEq(factory.count(), 3);
        vm.assertEq(factory.vaults(0, 2), list(first, second));
        vm.assertEq(factory.vaults(1, type(uint256).max), list(second, third));
        vm.assertEq(factory.vaults(0, 0).length, 0);
        vm.assertEq(factory.vaults(3, 1).length, 0);
        vm.assertEq(factory.vaults(type(uint256).max, 1).length, 0);
        vm.assertEq(factory.vaultsOf(owner), list(first, third));
        vm.assertEq(factory.vaultsOf(stranger), list(second));
        // Anyone can open a vault that names this agent.
        vm.assertTrue(factory.isWrit(second));
        vm.expectRevert(abi.encodeWithSignature("Panic(uint256)", 0x32));
        factory.vaultAt(3);
    }

    /// @dev An address is derived from a nonce, whose encoding grows at 128 and at 256.
    function test_EveryIdLeadsToItsVaultEvenAfterAFailedOpening() public {
        cannotOpen(defaultWrit(), address(stock), 3000, noPool(address(stock), 3000));
        for (uint256 id = 1; id < 260; ++id) {
            address opened = address(open(defaultWrit(), new address[](0), new uint24[](0)));
            vm.assertEq(factory.vaultAt(id), opened);
        }
    }

    function test_RevertWhen_AFactoryHasNoUniswapOrNoCash() public {
        vm.expectRevert(IWritFactory.ZeroAddress.selector);
        this.deployFactory(address(0), address(usdg));
        vm.expectRevert(IWritFactory.ZeroAddress.selector);
        this.deployFactory(address(uniswap), address(0));
    }

    function deployFactory(address poolFactory, address cash) external {
        new WritFactory(poolFactory, cash, 0);
    }

    function tierChosenFor(address token) private returns (uint24) {
        return open(defaultWrit(), list(token), tiers(0)).poolFee(token);
    }

    function cannotOpen(Writ memory writ, address token, uint24 fee, bytes memory failure) private {
        vm.expectRevert(failure);
        open(writ, list(token), tiers(fee));
    }

    function cannotInitialize(address target, address caller) private {
        vm.expectRevert(WritCustody.CannotInitialize.selector);
        vm.prank(caller);
        WritVault(target).initialize(stranger, agent, defaultWrit(), list(address(stock)), tiers(0));
    }

    function noPool(address token, uint24 fee) private pure returns (bytes memory) {
        return abi.encodeWithSelector(IWritCustody.NoPool.selector, token, fee);
    }
}

contract OpeningFlippedTest is OpeningTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
