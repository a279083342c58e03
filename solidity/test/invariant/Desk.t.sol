// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";

import {Account} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {DeskHandler} from "./DeskHandler.sol";

contract DeskInvariantTest is DeskHandler {
    /// @dev The books make only the protocol's six moves.
    function invariant_StatusesOnlyMoveForward() public view {
        vm.assertEq(desk.examCount(), examCount);
        for (uint256 id; id <= examCount + 1; ++id) {
            assertStatus(id, records[id].status);
        }
    }

    function invariant_TheDesksUsdgCoversWhatItOwes() public view {
        vm.assertGe(usdg.balanceOf(address(desk)), totalDebt());
        vm.assertEq(desk.treasury(), freeCash());
    }

    function invariant_TotalOwedIsTheSumOfTheDebts() public view {
        for (uint256 i; i < payees.length; ++i) {
            vm.assertEq(desk.owed(payees[i]), debt[payees[i]]);
        }
        vm.assertEq(desk.totalOwed(), totalDebt());
    }

    function invariant_UsdgIsConserved() public view {
        address[5] memory holders = [address(desk), firm, payees[0], payees[1], payees[2]];
        uint256 total;
        for (uint256 i; i < holders.length; ++i) {
            assertCash(holders[i], held[address(usdg)][holders[i]]);
            total += usdg.balanceOf(holders[i]);
        }
        for (uint256 i; i < fundedIds.length; ++i) {
            total += usdg.balanceOf(records[fundedIds[i]].vault);
        }
        vm.assertEq(total, cashIn - cashOut);
    }

    function invariant_MoneyLeavesAVaultOnlyByTradesInsideTheWritOrBySettlement() public view {
        vm.assertEq(fillsOutsideTheWrit, 0);
        address[3] memory all = tokens();
        for (uint256 i; i < fundedIds.length; ++i) {
            address vault = records[fundedIds[i]].vault;
            for (uint256 j; j < all.length; ++j) {
                vm.assertEq(IERC20(all[j]).balanceOf(vault), held[all[j]][vault]);
            }
        }
    }

    function invariant_ActiveAccountsNeverExceedTheSeats() public view {
        vm.assertLe(seatsTaken(), SEATS);
        vm.assertEq(desk.freeSeats(), SEATS - seatsTaken());
    }

    function invariant_ARefusalMovesNoToken() public view {
        vm.assertEq(refusalsThatMovedTokens, 0);
    }

    function invariant_TheGuardRefusesJustWhatTheFeedsAndTheFloorForbid() public view {
        vm.assertEq(wrongVerdicts, 0);
    }

    function invariant_NoEndingCostsThePayeeMoreThanTheSalesSlippage() public view {
        for (uint256 i; i < fundedIds.length; ++i) {
            Record storage record = records[fundedIds[i]];
            if (record.status != Status.Settled) continue;
            Account memory account = desk.accounts(fundedIds[i]);
            vm.assertGe(account.balance, record.promised);
            vm.assertEq(account.share, shareOf(account.balance));
        }
    }

    function invariant_NoTradesTakeEquityMoreThanABandAndAFeeUnderTheFloor() public view {
        // In the dearer pool, and with each stock's value rounded down.
        uint256 least = (TIGHT_FLOOR * keptOf(1)) / 1e10 - stocks.length;
        for (uint256 i; i < fundedIds.length; ++i) {
            Record storage record = records[fundedIds[i]];
            if (record.status == Status.Funded && record.wasAtTheFloor) {
                vm.assertGe(equityOf(record), least);
            }
        }
    }

    /// @dev Whatever a run did, once USDG moves again every account closes and every debt is paid.
    function afterInvariant() public {
        thaw();
        skip(TERM);
        for (uint256 i; i < fundedIds.length; ++i) {
            trySettle(fundedIds[i], true);
        }
        skip(GRACE);
        for (uint256 i; i < fundedIds.length; ++i) {
            trySettle(fundedIds[i], true);
            assertStatus(fundedIds[i], Status.Settled);
        }
        for (uint256 i; i < payees.length; ++i) {
            tryClaim(payees[i]);
        }
        vm.assertEq(desk.totalOwed(), 0);
        _checkEveryInvariant();
    }

    /// @dev A campaign forgets each run, so it cannot show what it reached. This walk picks from
    /// the same actions with dice of its own, which no seed and no change of bytecode can alter.
    function test_TheActionsReachEveryStatusAndEveryRefusal_WithEveryInvariantHolding() public {
        uint256[7] memory statusesSeen;
        for (uint256 step; step < 1600; ++step) {
            this.takeStep(step);
            ++statusesSeen[uint256(desk.exams(examCount).status)];
            if (fundedIds.length > 0) ++statusesSeen[uint256(desk.exams(fundedIds[0]).status)];
        }

        for (uint256 status = 1; status < statusesSeen.length; ++status) {
            _assertReached("status ", status, statusesSeen[status]);
        }
        for (uint256 code; code <= Code.OVER_LOSS_LIMIT; ++code) {
            _assertReached("code ", code, codesSeen[code]);
        }
        for (uint256 sight; sight <= uint256(type(Sight).max); ++sight) {
            _assertReached("sight ", sight, sights[Sight(sight)]);
        }
        afterInvariant();
    }

    /// @dev External, so that each step starts with empty memory.
    function takeStep(uint256 step) external {
        act(step);
        // They read every exam, and checking at each step would pass a test's limit on gas.
        if (step % 20 == 0) _checkEveryInvariant();
    }

    function _checkEveryInvariant() private view {
        invariant_StatusesOnlyMoveForward();
        invariant_TheDesksUsdgCoversWhatItOwes();
        invariant_TotalOwedIsTheSumOfTheDebts();
        invariant_UsdgIsConserved();
        invariant_MoneyLeavesAVaultOnlyByTradesInsideTheWritOrBySettlement();
        invariant_ActiveAccountsNeverExceedTheSeats();
        invariant_ARefusalMovesNoToken();
        invariant_TheGuardRefusesJustWhatTheFeedsAndTheFloorForbid();
        invariant_NoEndingCostsThePayeeMoreThanTheSalesSlippage();
        invariant_NoTradesTakeEquityMoreThanABandAndAFeeUnderTheFloor();
    }

    function _assertReached(string memory kind, uint256 number, uint256 times) private pure {
        vm.assertTrue(times > 0, string.concat("never reached ", kind, Strings.toString(number)));
    }
}
