// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {GuardConfig, PricedStock} from "../../src/interfaces/IGuard.sol";
import {IListings} from "../../src/interfaces/IListings.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick} from "../support/Turncoat.sol";

contract FundTest is AccountTest {
    function test_OpensAVaultThatTheDeskOwns_AndStakesIt() public {
        uint256 id = graded(true);
        address next = _nextVault();
        vm.expectEmit(address(desk));
        emit IDesk.Funded(id, next, agent, STAKE, EXPIRY);
        vm.assertEq(fund(id), next);

        assertStatus(id, Status.Funded);
        vm.assertEq(abi.encode(desk.accounts(id)), abi.encode(next, EXPIRY, false, 0, 0));
        vm.assertEq(Ownable(next).owner(), address(desk));
        vm.assertEq(IWritVault(next).agent(), agent);
        vm.assertEq(abi.encode(IWritVault(next).writ()), abi.encode(desk.writOf()));
        assertCash(next, STAKE);
        assertCash(address(desk), TREASURY - STAKE);
    }

    function test_GivesTheVaultAGuardOfItsOwn_ThatNoLaterListingChanges() public {
        address second = address(listNew("TSLA", 3000));
        (uint256 id, address vault) = funded();
        address reissued = address(newStock("NVDA"));
        newPool(reissued, FEE, DEPTH);
        list("NVDA", reissued, FEE, false);

        PricedStock[] memory stocks = new PricedStock[](2);
        stocks[0] = PricedStock({token: address(stock), feed: address(feeds["NVDA"])});
        stocks[1] = PricedStock({token: second, feed: address(feeds["TSLA"])});
        GuardConfig memory expected = GuardConfig({
            vault: vault, usdg: address(usdg), floor: FLOOR, feedBandBps: 100, stocks: stocks
        });
        vm.assertEq(abi.encode(guardOf(id).config()), abi.encode(expected));
        vm.assertEq(
            abi.encode(desk.closingOf(id)), abi.encode(IWritVault(vault).guard(), EXPIRY + GRACE, 0)
        );
        vm.assertTrue(desk.guardsTrades());
    }

    function test_AllowsOnlyTheStocksOnOffer_EachAtItsListedTier() public {
        address withdrawn = address(listNew("AAPL", FEE));
        address last = address(listNew("TSLA", 3000));
        list("AAPL", withdrawn, FEE, false);
        // Left to choose, a vault would take this pool for its depth.
        newPool(last, 10_000, DEPTH);

        (, address vault) = funded();

        address[] memory expected = new address[](2);
        (expected[0], expected[1]) = (address(stock), last);
        vm.assertEq(IWritVault(vault).seenTokens(), expected);
        vm.assertEq(IWritVault(vault).allowList(), expected);
        vm.assertEq(uint256(IWritVault(vault).poolFee(address(stock))), FEE);
        vm.assertEq(uint256(IWritVault(vault).poolFee(last)), 3000);
    }

    function test_AChangedListingLeavesOpenVaultsAlone() public {
        (, address earlier) = funded();
        address added = address(listNew("TSLA", 3000));
        list("NVDA", address(stock), FEE, false);
        (, address later) = funded();

        vm.assertGt(buy(earlier, 1e6), 0);
        vm.assertFalse(IWritVault(earlier).allowed(added));
        (uint8 code,) = _buyUnquoted(later);
        vm.assertEq(uint256(code), Code.NOT_ALLOWED);
    }

    function test_StakesTheLastUnitThatIsNotOwed_AndNoMore() public {
        owing(500_000);
        sweep(address(usdg), firm, desk.treasury() - (STAKE - 1));
        uint256 id = graded(true);
        assertCash(address(desk), STAKE - 1 + 400_000);
        expectTreasuryTooLow(STAKE - 1, STAKE);
        fund(id);

        usdg.mint(address(desk), 1);
        fund(id);
        assertCash(address(desk), 400_000);
    }

    function test_GiftsToTheVaultsFutureAddressDoNotBlockIt_AndCountAsAnyGift() public {
        address next = _nextVault();
        usdg.mint(next, 10e6);
        stock.mint(next, 1e18);
        (uint256 id, address vault) = funded();
        vm.assertEq(vault, next);
        assertCash(address(desk), TREASURY - STAKE);

        vm.warp(EXPIRY);
        desk.settle(id);
        // The share of stock brings its $200, less the pool's fee and its own impact.
        vm.assertApproxEqAbs(desk.accounts(id).balance, 12e6 + 199.87e6, 0.01e6);
    }

    function test_AStrangersVaultForTheSameAgentIsNotTheAccount() public {
        uint256 id = graded(true);
        Writ memory writ = desk.writOf();
        vm.prank(stranger);
        address decoy = factory.open(agent, writ, new address[](0), new uint24[](0));
        address vault = fund(id);

        vm.assertTrue(factory.isWrit(decoy) && vault != decoy);
        vm.assertEq(desk.accounts(id).vault, vault);
        assertCash(decoy, 0);
    }

    function test_RevertWhen_NoStockIsOnOffer() public {
        list("NVDA", address(stock), FEE, false);
        uint256 id = graded(true);
        vm.expectRevert(IDesk.NoAllowedStock.selector);
        fund(id);
    }

    function test_RevertWhen_TheStakeCannotMove() public {
        uint256 id = graded(true);
        usdg.setFrozen(_nextVault(), true);
        vm.expectRevert(IToken.AddressFrozen.selector);
        fund(id);

        usdg.setPaused(true);
        vm.expectRevert(IToken.ContractPaused.selector);
        fund(id);

        turn(address(usdg)).play(ANYONE, TRANSFER, Trick.False);
        vm.expectRevert(abi.encodeWithSelector(SafeERC20.SafeERC20FailedOperation.selector, usdg));
        fund(id);
    }

    // The token gate

    function test_TheGateAsksThePayeeForItsMinimum() public {
        StockStandIn token = newStock("GATE");
        vm.expectEmit(address(desk));
        emit IDesk.TokenSet(address(token), 100);
        _setToken(address(token), 100);
        _assertGate(address(token), 100);

        uint256 id = graded(true);
        token.mint(payee, 99);
        token.mint(agent, 100);
        token.mint(sender, 100);
        vm.expectRevert(abi.encodeWithSelector(IDesk.BelowMinimum.selector, id, 99, 100));
        fund(id);

        token.mint(payee, 1);
        assertCash(fund(id), STAKE);
        vm.assertEq(token.balanceOf(payee), 100);
    }

    function test_TheGateIsOpenAtFirst_AndOnceCleared() public {
        _assertGate(address(0), 0);
        _setToken(address(stock), 100);
        _setToken(address(0), 100);
        (uint256 id,) = funded();
        assertStatus(id, Status.Funded);
    }

    function test_TheGateDoesNotHoldUpAnAccountThatIsFunded() public {
        (uint256 id,) = due(500_000);
        _setToken(address(stock), 100);
        desk.settle(id);
        assertCash(payee, 400_000);
    }

    function test_RevertWhen_TheGatesTokenIsNotAContract() public {
        vm.expectRevert(abi.encodeWithSelector(IListings.NotAContract.selector, stranger));
        _setToken(stranger, 1);
    }

    function _setToken(address token, uint256 minimum) private {
        vm.prank(firm);
        desk.setToken(token, minimum);
    }

    function _assertGate(address token, uint256 minimum) private view {
        (address actualToken, uint256 actualMinimum) = desk.gate();
        vm.assertEq(actualToken, token);
        vm.assertEq(actualMinimum, minimum);
    }

    function _buyUnquoted(address vault) private returns (uint8, uint256) {
        vm.prank(agent);
        return IWritVault(vault).execute(address(usdg), address(stock), 1e6, 1, FEE, "");
    }

    function _nextVault() private view returns (address) {
        return vm.computeCreateAddress(address(factory), vm.getNonce(address(factory)));
    }
}
