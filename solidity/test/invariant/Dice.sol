// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Status} from "../../src/interfaces/IExams.sol";
import {DeskModel} from "./DeskModel.sol";

/// @notice How the handlers choose what to do, call the Desk, and count what they have met.
abstract contract Dice is DeskModel {
    /// @dev What a run has to meet, besides every status and code, to have tested much.
    enum Sight {
        PayeePaid,
        FrozenPayeeOwed,
        DebtClaimed,
        SeatsFull,
        TreasuryShort,
        ReenteredTheDesk,
        ReenteredASwap,
        TradedUnderTheFloor,
        StoppedUnderTheFloor,
        SparedForWantOfAPrice,
        SoldInPart,
        SaleRefused,
        SoldAtSettlement,
        WaitedForStock,
        DustLeft,
        SettledAfterTheGrace,
        ShareRoseLater,
        RecoveryTooEarly,
        RecoveredAfterTheDelay,
        Recovered
    }

    mapping(Sight => uint256) internal sights;
    bool internal insideDesk;
    uint256 private _dice;

    /// @dev The fuzzer favours special numbers, so its choice only seeds the action's own dice.
    modifier seeded(uint256 seed) {
        _dice = uint256(keccak256(abi.encode(_dice, seed)));
        _;
    }

    /// @dev The call is made whether or not it should work, and must go as the books say.
    function attempt(address caller, bytes memory data, bool should) internal returns (bool ok) {
        insideDesk = true;
        vm.prank(caller);
        (ok,) = address(desk).call(data);
        insideDesk = false;
        vm.assertTrue(ok == should, ok ? "a forbidden call worked" : "a proper call reverted");
    }

    /// @dev Usually an exam in this status, and sometimes any id at all.
    function pickExam(Status status) internal returns (uint256) {
        uint256 start = roll(examCount + 2);
        if (oneIn(8)) return start;
        for (uint256 i; i < examCount; ++i) {
            uint256 id = ((start + i) % examCount) + 1;
            if (records[id].status == status) return id;
        }
        return start;
    }

    function oneIn(uint256 odds) internal returns (bool) {
        return roll(odds) == 0;
    }

    function roll(uint256 sides) internal returns (uint256) {
        _dice = uint256(keccak256(abi.encode(_dice)));
        return _dice % sides;
    }
}
