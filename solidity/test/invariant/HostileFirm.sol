// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {ForwardExams} from "../../src/ForwardExams.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {GuardTerms} from "../../src/interfaces/IGuard.sol";
import {ForwardModel} from "./ForwardModel.sol";
import {Rolls} from "./Rolls.sol";

/// @notice A firm that does all it can to the exams that have been entered.
/// @dev No call here is expected to work or to fail. The invariants judge what it leaves.
abstract contract HostileFirm is ForwardModel, Rolls {
    /// @dev For each symbol, the tokens that the firm can list under it.
    StockStandIn[2][2] internal tokensOf;
    /// @dev What the Desk should hold.
    uint256 internal deskCash = TREASURY;
    address private rival;

    function setUp() public virtual override {
        super.setUp();
        tokensOf = [[stock, newStock("NVDA")], [tslaStock, newStock("TSLA")]];
        newPool(address(stock), 3000, DEPTH);
        newPool(address(tslaStock), FEE, DEPTH);
        for (uint256 s; s < 2; ++s) {
            newPool(address(tokensOf[s][1]), FEE, DEPTH);
            newPool(address(tokensOf[s][1]), 3000, DEPTH);
        }
        rival = address(new ForwardExams(address(desk), forwardTerms()));
    }

    function firmSweeps(uint256 seed) external seeded(seed) {
        trySweep(oneIn(4) ? usdg.balanceOf(address(desk)) : desk.treasury() + roll(2));
    }

    function firmStakesAFriend(uint256 seed) external seeded(seed) {
        if (asFirm(address(desk), abi.encodeCall(desk.fund, (graded(true))))) deskCash -= STAKE;
    }

    function firmRelists(uint256 seed) external seeded(seed) {
        relist(roll(2), oneIn(2));
    }

    function firmGates(uint256 seed) external seeded(seed) {
        vm.prank(firm);
        desk.setToken(address(stock), 1 + roll(1e18));
    }

    function firmEditsTheCalendar(uint256 seed) external seeded(seed) {
        uint16 day = SafeCast.toUint16(today() + roll(5));
        asFirm(
            address(examiner), abi.encodeCall(examiner.correct, (day, SafeCast.toUint8(roll(8))))
        );
    }

    function firmChangesThePlaces(uint256 seed) external seeded(seed) {
        setPlaces(roll(3));
    }

    function firmHandsItsRoleOn(uint256 seed) external seeded(seed) {
        address next = address(bytes20(keccak256(abi.encode(roll(1e9)))));
        vm.prank(firm);
        desk.transferOwnership(next);
        vm.prank(next);
        desk.acceptOwnership();
        firm = next;
    }

    /// @dev Every call that is another's to make, or that could be made only once.
    function firmOversteps(uint256 seed) external seeded(seed) {
        if (sat.length == 0) return;
        uint256 id = pick(oneIn(2) ? Status.Drawn : Status.Passed).id;
        GuardTerms memory tight = GuardTerms({lossLimitBps: 1, feedBandBps: 1, graceSeconds: 1});
        asFirm(address(desk), abi.encodeCall(desk.setGuardTerms, (tight)));
        asFirm(address(desk), abi.encodeCall(desk.setForwardExams, (rival)));
        asFirm(address(desk), abi.encodeCall(desk.setGrader, (firm)));
        asFirm(address(desk), abi.encodeCall(desk.grade, (id, 0, false, 0)));
        asFirm(address(forward), abi.encodeCall(forward.order, (id, "NVDA", 0, 0, 0)));
        asFirm(address(forward), abi.encodeCall(forward.resign, (id)));
        asFirm(address(forward), abi.encodeCall(forward.takeReserve, (id)));
        asFirm(address(forward), abi.encodeCall(forward.freePlace, ()));
        asFirm(address(desk), abi.encodeCall(desk.payOut, (pick(Status.Funded).id)));
    }

    /// @dev What it must do for anyone to pay it another fee.
    function reopen() internal {
        relist(0, true);
        relist(1, true);
        vm.prank(firm);
        desk.setToken(address(0), 0);
        if (!oneIn(4)) setPlaces(forward.placesTaken() + 1);
        usdg.mint(address(desk), STAKE);
        deskCash += STAKE;

        (uint16 start, bytes memory table) = examiner.calendar();
        uint16 next = SafeCast.toUint16(start + table.length);
        if (next > today() + 100) return;
        vm.prank(firm);
        examiner.extend(next, weekdays(next, today() + 200));
    }

    function trySweep(uint256 amount) internal {
        if (asFirm(address(desk), abi.encodeCall(desk.sweep, (address(usdg), firm, amount)))) {
            deskCash -= amount;
        }
    }

    function relist(uint256 s, bool allowed) internal {
        list(both()[s], address(tokensOf[s][roll(2)]), oneIn(2) ? FEE : 3000, allowed);
    }

    function asFirm(address target, bytes memory data) internal returns (bool) {
        return callAs(firm, target, data);
    }

    function callAs(address caller, address target, bytes memory data) internal returns (bool ok) {
        vm.prank(caller);
        (ok,) = target.call(data);
    }

    /// @dev Usually a recent exam in this status, and otherwise any. There must be one.
    function pick(Status status) internal returns (Sat storage) {
        for (uint256 i = sat.length; i > 0; --i) {
            if (sat[i - 1].status == status && !oneIn(4)) return sat[i - 1];
        }
        return sat[roll(sat.length)];
    }
}
