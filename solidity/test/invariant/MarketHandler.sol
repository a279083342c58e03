// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {Trick, Turncoat} from "../support/Turncoat.sol";
import {Dice} from "./Dice.sol";

/// @notice What issuers, feeds, pools, strangers and time do to a Desk.
abstract contract MarketHandler is Dice {
    /// @dev The true prices, which a feed or a pool may be off.
    uint256[2] internal prices = [PRICE, PRICE];

    function donate(uint256 seed) external seeded(seed) {
        address to = records[pickExam(oneIn(4) ? Status.Settled : Status.Funded)].vault;
        if (to == address(0) || oneIn(4)) give(address(usdg), address(desk), roll(2 * STAKE));
        else if (oneIn(2)) give(address(usdg), to, roll(STAKE));
        else give(address(stocks[roll(2)]), to, oneIn(4) ? 1 : roll(0.005e18));
    }

    /// @dev Sets every switch anew, so that no obstacle lasts for long.
    function interfere(uint256 seed) external seeded(seed) {
        thaw();
        usdg.setPaused(oneIn(12));
        usdg.setFrozen(address(desk), oneIn(16));
        for (uint256 i; i < payees.length; ++i) {
            usdg.setFrozen(payees[i], oneIn(2));
        }
        address vault = records[pickExam(Status.Funded)].vault;
        if (vault != address(0)) usdg.setFrozen(vault, oneIn(8));

        for (uint256 i; i < stocks.length; ++i) {
            stocks[i].setPaused(oneIn(5));
            Turncoat token = Turncoat(address(stocks[i]));
            token.aim(address(this), abi.encodeCall(this.reenter, ()));
            token.play(ANYONE, TRANSFER, oneIn(2) ? Trick.Reenter : Trick.None);

            stocks[i].setOraclePaused(oneIn(8));
            setAnswer(i, oneIn(10) ? -answerOf(roll(2) * PRICE) : answerOf(prices[i]));
            if (oneIn(4)) feedOf(i).stall();
        }
    }

    /// @dev A price moves. Its feed and its pool usually both follow, and the other pool catches up.
    function shiftPrice(uint256 seed) external seeded(seed) {
        uint256 which = roll(2);
        prices[which] = 165e8 + roll(70e8);
        if (!oneIn(8)) setAnswer(which, answerOf(prices[which]));
        if (!oneIn(8)) movePool(which, prices[which]);
        movePool(1 - which, prices[1 - which]);
        if (!oneIn(4)) skip(5 minutes);
    }

    function wait(uint256 seed) external seeded(seed) {
        uint256 time = vm.getBlockTimestamp();
        if (oneIn(3)) waitUntil(records[pickExam(Status.Funded)].expiry);
        else if (oneIn(2)) waitUntil(time - (time % 1 days) + 21 hours);
        else waitUntil(time + roll(1 hours));
    }

    /// @notice What a re-entrant stock calls in the middle of a transfer.
    function reenter() external {
        for (uint256 i; i < payees.length; ++i) {
            // Inside the Desk this must fail, so it is not booked and a success unbalances the books.
            (bool ok,) = address(desk).call(abi.encodeCall(desk.claimFor, payees[i]));
            if (ok && !insideDesk) bookClaim(payees[i]);
        }
        ++sights[insideDesk ? Sight.ReenteredTheDesk : Sight.ReenteredASwap];
    }

    /// @dev To a boundary, or to the second before it. Never by under a minute, so that a pool's
    /// ring always covers five.
    function waitUntil(uint256 boundary) internal {
        uint256 soonest = vm.getBlockTimestamp() + 1 minutes;
        vm.warp(Math.max(soonest, Math.saturatingSub(boundary, roll(2))));
    }

    function thaw() internal {
        usdg.setPaused(false);
        usdg.setFrozen(address(desk), false);
        for (uint256 i; i < payees.length; ++i) {
            usdg.setFrozen(payees[i], false);
        }
        for (uint256 i; i < fundedIds.length; ++i) {
            usdg.setFrozen(records[fundedIds[i]].vault, false);
        }
    }

    function movePool(uint256 which, uint256 price) internal {
        if (usdg.paused() || stocks[which].paused()) return;
        maker.moveTo(pools[which], rootAt(address(stocks[which]), price));
    }

    function bookClaim(address who) internal {
        book(address(usdg), address(desk), who, debt[who]);
        debt[who] = 0;
        ++sights[Sight.DebtClaimed];
    }
}
