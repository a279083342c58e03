// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {Owned} from "../../src/Owned.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {IWritCustody, Writ} from "../../src/interfaces/IWritCustody.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @notice The owner's functions, on a vault that is expired and quashed, since all must work then.
contract OwnerTest is VaultTest {
    address private other;

    function setUp() public override {
        super.setUp();
        other = otherStock();
        StockStandIn(other).mint(address(vault), 3);
        fills(buy(TRADE_CAP));
        Writ memory writ = defaultWrit();
        (writ.expiry, writ.quashed) = (1, true);
        setWrit(writ);
    }

    function test_NeitherTheAgentNorAnyoneElseCanActAsTheOwner() public {
        bytes[11] memory calls = [
            abi.encodeCall(vault.withdraw, (address(usdg), agent, 1)),
            abi.encodeCall(vault.withdrawAll, agent),
            abi.encodeCall(vault.quash, ()),
            abi.encodeCall(vault.unquash, ()),
            abi.encodeCall(vault.setWrit, defaultWrit()),
            abi.encodeCall(vault.setAgent, stranger),
            abi.encodeCall(vault.setGuard, address(0)),
            abi.encodeCall(vault.setAllowed, (list(other), true)),
            abi.encodeCall(vault.replaceAllowList, list(other)),
            abi.encodeCall(vault.setPoolFee, (other, FEE)),
            abi.encodeCall(vault.transferOwnership, agent)
        ];
        for (uint256 i; i < calls.length; ++i) {
            isUnauthorized(agent, calls[i]);
            isUnauthorized(stranger, calls[i]);
            isUnauthorized(address(factory), calls[i]);
        }
    }

    // Money

    function test_WithdrawSendsAnyTokenAndLogsEvenZero() public {
        vm.startPrank(owner);
        for (uint256 amount; amount < 3; ++amount) {
            vm.expectEmit(address(vault));
            emit IWritCustody.Withdrawn(other, stranger, amount);
            vault.withdraw(other, stranger, amount);
        }
        vm.assertEq(StockStandIn(other).balanceOf(stranger), 3);
    }

    function test_RevertWhen_WithdrawingToNobodyOrTooMuch() public {
        bytes memory zero = errorOf(IWritCustody.ZeroAddress.selector);
        reverts(owner, abi.encodeCall(vault.withdraw, (other, address(0), 1)), zero);
        usdg.setPaused(true);
        reverts(owner, abi.encodeCall(vault.withdrawAll, address(0)), zero);
        usdg.setPaused(false);
        bytes memory tooMuch = abi.encodeCall(vault.withdraw, (address(usdg), owner, CASH));
        reverts(owner, tooMuch, errorOf(IToken.InsufficientFunds.selector));
    }

    function test_WithdrawAllSendsCashThenEachStockEverAllowedThatIsHeld() public {
        (address unheld, address unknown) = (otherStock(), otherStock());
        StockStandIn(unknown).mint(address(vault), 1);
        StockStandIn(unheld).setPaused(true);
        uint256 shares = stock.balanceOf(address(vault));
        vm.startPrank(owner);
        vault.replaceAllowList(list(unheld, other));

        vm.expectEmit(address(vault));
        emit IWritCustody.Withdrawn(address(usdg), stranger, CASH - TRADE_CAP);
        vm.expectEmit(address(vault));
        emit IWritCustody.Withdrawn(address(stock), stranger, shares);
        vm.expectEmit(address(vault));
        emit IWritCustody.Withdrawn(other, stranger, 3);
        vault.withdrawAll(stranger);

        vm.assertEq(usdg.balanceOf(stranger), CASH - TRADE_CAP);
        vm.assertEq(stock.balanceOf(stranger), shares);
        vm.assertEq(StockStandIn(other).balanceOf(stranger), 3);
        vm.assertEq(StockStandIn(unknown).balanceOf(address(vault)), 1);
        vm.recordLogs();
        vault.withdrawAll(stranger);
        vm.assertEq(vm.getRecordedLogs().length, 0);
    }

    function test_AVaultTakesNoEther() public {
        vm.deal(address(this), 1);
        (bool ok,) = address(vault).call{value: 1}("");
        vm.assertFalse(ok);
    }

    // The writ

    function test_QuashAndUnquashLogEvenWhenNothingChanges() public {
        vm.startPrank(owner);
        for (uint256 i; i < 4; ++i) {
            vm.expectEmit(address(vault));
            emit IWritCustody.Quashed(i >= 2);
            if (i >= 2) vault.quash();
            else vault.unquash();
            vm.assertEq(vault.writ().quashed, i >= 2);
        }
    }

    function test_ANewWritReplacesEveryFieldAndKeepsTheDaysTotal() public {
        Writ memory writ = Writ({
            maxPerTrade: 1,
            maxPerDay: 2,
            activeFrom: 3,
            activeTo: 4,
            expiry: 5,
            maxSlippageBps: 6,
            quashed: false
        });
        vm.expectEmit(address(vault));
        emit IWritCustody.WritSet(1, 2, 3, 4, 5, 6);
        vm.expectEmit(address(vault));
        emit IWritCustody.Quashed(false);
        setWrit(writ);
        vm.assertEq(abi.encode(vault.writ()), abi.encode(writ));
        vm.assertEq(vault.spentToday(), TRADE_CAP);
        vm.assertEq(vault.leftToday(), 0);

        vm.recordLogs();
        setWrit(writ);
        vm.assertEq(onlyLogOf(address(vault)).topics[0], IWritCustody.WritSet.selector);
    }

    function test_EachFieldOfAWritIsValidUpToItsBoundAndNoFurther() public {
        vm.assertTrue(accepts(1, 1, 23, 24, 1000));
        vm.assertTrue(accepts(1, 1, 23, 0, 0));
        vm.assertFalse(accepts(0, 1, 23, 24, 1000));
        vm.assertFalse(accepts(2, 1, 23, 24, 1000));
        vm.assertFalse(accepts(1, 1, 24, 0, 1000));
        vm.assertFalse(accepts(1, 1, 23, 25, 1000));
        vm.assertFalse(accepts(1, 1, 23, 23, 1000));
        vm.assertFalse(accepts(1, 1, 23, 24, 1001));
    }

    function accepts(uint256 perTrade, uint256 perDay, uint8 from, uint8 to, uint16 guard)
        private
        returns (bool)
    {
        Writ memory writ;
        (writ.maxPerTrade, writ.maxPerDay) = (perTrade, perDay);
        (writ.activeFrom, writ.activeTo, writ.maxSlippageBps) = (from, to, guard);
        vm.prank(owner);
        try vault.setWrit(writ) {
            return true;
        } catch (bytes memory failure) {
            vm.assertEq(failure, errorOf(IWritCustody.BadWrit.selector));
            return false;
        }
    }

    function test_ANewGuardReplacesTheOld_AndZeroTakesItAway() public {
        address[3] memory guards = [other, stranger, address(0)];
        vm.startPrank(owner);
        for (uint256 i; i < guards.length; ++i) {
            vm.expectEmit(address(vault));
            emit IWritCustody.GuardSet(guards[i]);
            vault.setGuard(guards[i]);
            vm.assertEq(vault.guard(), guards[i]);
        }
    }

    // Stocks

    function test_ARemovedStockKeepsItsPoolAndComesBackOnce() public {
        setAllowed(other, true);
        vm.expectEmit(address(vault));
        emit IWritCustody.Allowed(address(stock), false);
        setAllowed(address(stock), false);
        vm.assertFalse(vault.allowed(address(stock)));
        vm.assertTrue(vault.everAllowed(address(stock)));
        vm.assertEq(vault.pinnedPool(address(stock)), address(pool));
        vm.assertEq(vault.allowList(), list(other));

        setAllowed(address(stock), true);
        vm.assertEq(vault.allowList(), list(address(stock), other));
        vm.assertEq(vault.seenTokens(), list(address(stock), other));
    }

    function test_RemovingAnUnknownTokenGivesItNoRights() public {
        setAllowed(other, false);
        vm.assertFalse(vault.everAllowed(other));
        vm.assertEq(vault.seenTokens(), list(address(stock)));
    }

    function test_RevertWhen_ZeroOrUsdgIsAddedOrRemoved() public {
        for (uint256 i; i < 4; ++i) {
            address token = i < 2 ? address(0) : address(usdg);
            vm.expectRevert(abi.encodeWithSelector(IWritCustody.BadToken.selector, token));
            setAllowed(token, i % 2 == 0);
        }
    }

    function test_ReplacingTheListRemovesAllAndThenAdds() public {
        setAllowed(other, true);
        vm.expectEmit(address(vault));
        emit IWritCustody.Allowed(address(stock), false);
        vm.expectEmit(address(vault));
        emit IWritCustody.Allowed(other, false);
        vm.expectEmit(address(vault));
        emit IWritCustody.Allowed(other, true);
        vm.prank(owner);
        vault.replaceAllowList(list(other));
        vm.assertEq(vault.allowList(), list(other));
    }

    function test_ARepinnedStockTradesInItsNewPoolOnly() public {
        vm.expectRevert(abi.encodeWithSelector(IWritCustody.NoPool.selector, stock, 3000));
        pin(3000);
        address dearer = address(newPool(address(stock), 3000, DEPTH));
        vm.expectEmit(address(vault));
        emit IWritCustody.PoolPinned(address(stock), dearer, 3000);
        pin(3000);

        setWrit(defaultWrit());
        uint256 held = usdg.balanceOf(dearer);
        fills(buy(2e6));
        vm.assertEq(usdg.balanceOf(dearer), held + 2e6);
    }

    function test_RevertWhen_PinningZeroOrUsdg() public {
        address[] memory tokens = list(address(0), address(usdg));
        for (uint256 i; i < tokens.length; ++i) {
            bytes memory bad = abi.encodeWithSelector(IWritCustody.BadToken.selector, tokens[i]);
            reverts(owner, abi.encodeCall(vault.setPoolFee, (tokens[i], FEE)), bad);
        }
    }

    function test_PinningChecksNeitherTheCodeNorTheList() public {
        vm.etch(other, hex"00");
        vm.prank(owner);
        vault.setPoolFee(other, FEE);
        vm.assertEq(vault.poolFee(other), FEE);
        vm.assertFalse(vault.allowed(other));
    }

    // Roles

    function test_ANewAgentReplacesTheOldAndTheCountGoesOn() public {
        setWrit(defaultWrit());
        vm.expectEmit(address(vault));
        emit IWritCustody.AgentSet(stranger);
        vm.prank(owner);
        vault.setAgent(stranger);

        reverts(buy(2e6), errorOf(IWritVault.NotAgent.selector));
        agent = stranger;
        fills(buy(2e6));
        vm.assertEq(vault.seq(), 2);
    }

    function test_RevertWhen_TheRolesWouldClashOrBeEmpty() public {
        bytes memory clash = errorOf(IWritCustody.RoleClash.selector);
        reverts(owner, abi.encodeCall(vault.setAgent, owner), clash);
        reverts(owner, abi.encodeCall(vault.transferOwnership, agent), clash);
        bytes memory zero = errorOf(IWritCustody.ZeroAddress.selector);
        reverts(owner, abi.encodeCall(vault.setAgent, address(0)), zero);
        bytes memory disabled = errorOf(Owned.RenounceDisabled.selector);
        reverts(owner, abi.encodeCall(vault.renounceOwnership, ()), disabled);
        isUnauthorized(stranger, abi.encodeCall(vault.renounceOwnership, ()));
    }

    function test_OwnershipMovesInTwoStepsAndTheFactoryRemembersTheOpener() public {
        vm.prank(owner);
        vault.transferOwnership(stranger);
        vm.assertEq(vault.owner(), owner);
        vm.assertEq(vault.pendingOwner(), stranger);
        isUnauthorized(agent, abi.encodeCall(vault.acceptOwnership, ()));

        vm.prank(stranger);
        vault.acceptOwnership();
        vm.assertEq(vault.owner(), stranger);
        isUnauthorized(owner, abi.encodeCall(vault.quash, ()));
        vm.assertEq(factory.vaultsOf(owner), list(address(vault)));
        vm.assertEq(factory.vaultsOf(stranger).length, 0);
    }

    function test_AnHeirMadeAgentMeanwhileCanStillAccept() public {
        vm.startPrank(owner);
        vault.transferOwnership(stranger);
        vault.setAgent(stranger);
        vm.stopPrank();
        vm.prank(stranger);
        vault.acceptOwnership();
        vm.assertEq(vault.owner(), vault.agent());
    }

    function isUnauthorized(address caller, bytes memory data) private {
        reverts(
            caller,
            data,
            abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, caller)
        );
    }
}
