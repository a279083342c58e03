// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Rules, Verdict, When} from "../../src/interfaces/IExaminer.sol";
import {Terms} from "../../src/interfaces/IExams.sol";
import {ReplayLib} from "../../src/libraries/ReplayLib.sol";
import {Tick, TickLib} from "../../src/libraries/TickLib.sol";
import {UNIT} from "../../src/libraries/UnitsLib.sol";
import {Outcome, VerdictLib} from "../../src/libraries/VerdictLib.sol";
import {Test} from "../support/Test.sol";

/// @notice The rules buy a 1% move with the whole book, and leave 2% higher or 1% lower.
contract ReplayTest is Test {
    When private when = When.Drop;
    Tick[] private ticks;

    function test_EachThresholdCountsWhenMetExactly() public {
        assertEnd([int256(10_000), 9900, 10_098, 5000], 102e6, 1);
        assertEnd([int256(10_000), 9900, 9801, 20_000], 99e6, 1);
        when = When.Rise;
        assertEnd([int256(10_000), 10_100, 10_302, 5000], 102e6, 1);
    }

    function test_NoThresholdCountsOneUnitShort() public {
        assertEnd([int256(10_000), 9901, 20_000, 20_000], UNIT, 0);
        assertEnd([int256(10_000), 9900, 10_097, 4950], 50e6, 1);
        assertEnd([int256(10_000), 9900, 9802, 19_800], 200e6, 1);
        when = When.Rise;
        assertEnd([int256(10_000), 10_099, 5000, 5000], UNIT, 0);
    }

    function test_TheLastRoundClosesAPosition_AndOpensNone() public {
        assertEnd([int256(10_100), 10_100, 9000, 9090], 101e6, 1);
        assertEnd([int256(10_000), 10_000, 10_000, 9000], UNIT, 0);
    }

    function test_ASymbolIsEnteredOnceASession() public {
        tick(0, 10_000);
        tick(0, 9900);
        tick(0, 9801);
        tick(0, 9000);
        lastTick(0, 18_000);
        assertOutcome(99e6, UNIT, 99e6, 100, 1);
    }

    function test_ASymbolThatFindsNoCashIsEnteredLater() public {
        tick(0, 10_000);
        tick(1, 10_000);
        tick(0, 9000);
        tick(1, 9000);
        lastTick(0, 9900);
        tick(1, 8000);
        lastTick(1, 7000);
        // Up a tenth, then down an eighth.
        assertOutcome(96.25e6, 110e6, 96.25e6, 1250, 2);
    }

    function test_TheLargestGainsOnTheLargestPricesAreExact() public {
        int256 low = (2 ** 128 - 6) / 10;
        for (uint256 rank; rank < 5; ++rank) {
            tick(rank, 2 * low);
            tick(rank, low);
            lastTick(rank, 10 * low);
        }
        Outcome memory best = assertOutcome(1e5 * UNIT, 1e5 * UNIT, UNIT, 0, 5);
        vm.assertEq(judge(best, best, best).scoreBps, 1e19 - 1e4);
    }

    function test_ADrawdownRunsAcrossSessions_AndLossesRoundAgainstTheCandidate() public pure {
        Verdict memory verdict = judge(
            Outcome({end: 104e6, high: 106e6, low: UNIT, drawdown: 189, trades: 1}),
            Outcome({end: 98.5e6, high: UNIT, low: 98.5e6, drawdown: 150, trades: 1}),
            ending(UNIT, 0)
        );
        vm.assertEq(abi.encode(verdict), abi.encode(244, 336, 2, -150, false));

        verdict = judge(ending(UNIT - 1, 1), ending(UNIT, 0), ending(UNIT, 0));
        vm.assertEq(abi.encode(verdict), abi.encode(-1, 1, 1, -1, false));
    }

    function test_EachTermIsMetAtItsLimit_AndMissedJustPastIt() public pure {
        (Outcome memory flat, Outcome memory good) = (ending(UNIT, 1), ending(110e6, 1));
        vm.assertTrue(judge(ending(101e6, 0), flat, flat).passed);
        vm.assertFalse(judge(ending(101e6 - 1, 0), flat, flat).passed);
        vm.assertFalse(judge(good, ending(UNIT, 0), ending(UNIT, 0)).passed);
        vm.assertTrue(judge(ending(98e6, 0), good, flat).passed);
        vm.assertFalse(judge(ending(98e6 - 1, 0), good, flat).passed);

        good.drawdown = 300;
        vm.assertTrue(judge(good, flat, flat).passed);
        good.drawdown = 301;
        vm.assertFalse(judge(good, flat, flat).passed);
    }

    function tick(uint256 rank, int256 price) private {
        ticks.push(TickLib.pack(ticks.length, rank, ticks.length, price));
    }

    function lastTick(uint256 rank, int256 price) private {
        ticks.push(TickLib.pack(ticks.length, rank, ticks.length, price).asLast());
    }

    function replay() private view returns (Outcome memory) {
        Rules memory rules = Rules({
            universe: new bytes32[](5),
            when: when,
            entryBps: 100,
            takeProfitBps: 200,
            stopBps: 100,
            sizePct: 100
        });
        return ReplayLib.replaySession(rules, ticks);
    }

    function assertEnd(int256[4] memory prices, uint256 end, uint256 trades) private {
        delete ticks;
        for (uint256 n; n < 3; ++n) {
            tick(0, prices[n]);
        }
        lastTick(0, prices[3]);
        Outcome memory outcome = replay();
        vm.assertEq(outcome.end, end);
        vm.assertEq(outcome.trades, trades);
    }

    function assertOutcome(uint256 end, uint256 high, uint256 low, uint256 fall, uint256 trades)
        private
        view
        returns (Outcome memory outcome)
    {
        outcome = replay();
        vm.assertEq(abi.encode(outcome), abi.encode(end, high, low, fall, trades));
    }

    /// @dev A session that goes straight to `end`. The verdict finds its drawdown from its low.
    function ending(uint256 end, uint256 trades) private pure returns (Outcome memory) {
        (uint256 low, uint256 high) = end < UNIT ? (end, UNIT) : (UNIT, end);
        return Outcome({end: end, high: high, low: low, drawdown: 0, trades: trades});
    }

    function judge(Outcome memory first, Outcome memory second, Outcome memory third)
        private
        pure
        returns (Verdict memory)
    {
        Terms memory terms;
        (terms.minReturnBps, terms.maxDrawdownBps) = (100, 300);
        (terms.minTrades, terms.worstSessionBps) = (2, -200);
        Outcome[] memory outcomes = new Outcome[](3);
        (outcomes[0], outcomes[1], outcomes[2]) = (first, second, third);
        return VerdictLib.judge(outcomes, terms);
    }
}
