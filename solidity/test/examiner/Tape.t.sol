// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Session} from "../../src/interfaces/IExaminer.sol";
import {IFeed} from "../../src/interfaces/IFeed.sol";
import {FeedLib} from "../../src/libraries/FeedLib.sol";
import {Source, TapeLib} from "../../src/libraries/TapeLib.sol";
import {Tick} from "../../src/libraries/TickLib.sol";
import {Test} from "../support/Test.sol";
import {ScriptedFeed} from "./ScriptedFeed.sol";

contract TapeTest is Test {
    uint256 private constant OPEN = 1_792_503_000;
    uint256 private constant CLOSE = OPEN + 6.5 hours;
    uint256 private constant PHASE_ONE = 1 << 64;

    ScriptedFeed private feed = new ScriptedFeed();

    function testFuzz_ATapeRunsFromTheOpenToJustBeforeTheClose(
        uint256 older,
        uint256 inside,
        uint256 later
    ) public {
        feed.age(bound(older, 0, older % 2 == 0 ? 2100 : 2 ** 31));
        if (older % 3 == 0) feed.publish(100, OPEN - 1);
        uint256 first = feed.publish(100, OPEN);
        inside = bound(inside, 0, 110);
        for (uint256 i; i < inside; ++i) {
            feed.publish(100, OPEN + i / 2);
        }
        feed.publish(100, CLOSE - 1);
        for (uint256 i; i < later % 40; ++i) {
            feed.publish(100, CLOSE + i);
        }

        assertTape(first, inside + 2);
    }

    function test_AnOlderPhaseHoldsTheSessionForExactly25Hours() public {
        uint256 before = vm.snapshotState();
        feed.publish(100, CLOSE - 25 hours);
        feed.newPhase();
        twoRounds(100, 100);
        assertTape(0, 0);

        vm.revertToState(before);
        feed.publish(100, CLOSE - 25 hours - 1);
        feed.publish(100, CLOSE);
        feed.newPhase();
        assertTape(twoRounds(100, 100), 2);
    }

    function test_TheLowestLivePhaseWins_EvenWithNoData() public {
        feed.newPhase();
        uint256 first = twoRounds(100, 100);
        feed.newPhase();
        twoRounds(100, 100);
        assertTape(first, 2);

        feed = new ScriptedFeed();
        feed.publish(100, OPEN);
        feed.newPhase();
        twoRounds(100, 100);
        assertTape(0, 0);
    }

    function test_IfNoPhaseWasAlive_ANewOneCanStillFillTheSession() public {
        feed.age(5);
        assertTape(0, 0);
        feed.newPhase();
        assertTape(twoRounds(100, 100), 2);
    }

    function test_WhichAnswersAreData() public {
        int256 most = 2 ** 128 - 1;
        int256[2][3] memory sound = [[int256(1), 10], [int256(1000), 100], [most, most]];
        for (uint256 i; i < sound.length; ++i) {
            feed = new ScriptedFeed();
            assertTape(twoRounds(sound[i][0], sound[i][1]), 2);
        }
        int256[2][7] memory faulty = [
            [int256(0), 0],
            [int256(-1), -1],
            [int256(100), 1001],
            [most, most + 1],
            [most + 2, 1],
            [type(int256).max, type(int256).max],
            [type(int256).min + 1, 1]
        ];
        for (uint256 i; i < faulty.length; ++i) {
            feed = new ScriptedFeed();
            twoRounds(faulty[i][0], faulty[i][1]);
            assertTape(0, 0);
        }
    }

    function test_TiesGoBySymbol_WhateverTheOrderOfTheUniverse() public {
        twoRounds(100, 100);
        bytes32[] memory symbols = new bytes32[](3);
        (symbols[0], symbols[1], symbols[2]) = ("B", "A", "AB");
        (Source[] memory sources, Tick[] memory ticks) = this.cut(symbols);

        bytes32[3] memory sorted = [symbols[1], symbols[2], symbols[0]];
        vm.assertEq(ticks.length, 6);
        for (uint256 n; n < ticks.length; ++n) {
            vm.assertEq(sources[ticks[n].rank()].symbol, sorted[n % 3]);
        }
    }

    function test_RevertWhen_ATapeHasAGapOrRunsBackwards() public {
        // The search lands on round 4, so faults on both sides of it are met.
        uint256[5][3] memory times = [
            [OPEN, 0, OPEN, OPEN, OPEN],
            [OPEN, OPEN + 2, OPEN + 1, OPEN + 3, OPEN + 4],
            [OPEN, OPEN, OPEN, OPEN + 1, OPEN]
        ];
        uint256[3] memory faults = [uint256(2), 2, 5];
        for (uint256 i; i < times.length; ++i) {
            feed = new ScriptedFeed();
            for (uint256 n; n < 5; ++n) {
                feed.publish(100, times[i][n]);
            }
            expectBroken(PHASE_ONE | faults[i]);
        }
    }

    function test_RevertWhen_APhaseHasNoEnd() public {
        feed.age(type(uint64).max);
        expectBroken(PHASE_ONE | 2 ** 33 - 1024);
    }

    function test_RevertWhen_AReplyIsCutShort() public {
        bytes memory anyRound = abi.encodePacked(IFeed.getRoundData.selector);
        vm.mockCall(address(feed), anyRound, new bytes(159));
        expectBroken(PHASE_ONE | 1024);
    }

    function test_RevertWhen_AnOlderPhaseCannotBeRead() public {
        feed.age(5);
        feed.newPhase();
        twoRounds(100, 100);
        feed.withhold(PHASE_ONE | 5);

        vm.expectRevert(abi.encodeWithSelector(ScriptedFeed.RoundWithheld.selector, PHASE_ONE | 5));
        this.cut(oneSymbol());
    }

    /// @dev Every symbol is on the one feed.
    function cut(bytes32[] memory symbols)
        external
        view
        returns (Source[] memory sources, Tick[] memory ticks)
    {
        IFeed[] memory feeds = new IFeed[](symbols.length);
        for (uint256 i; i < feeds.length; ++i) {
            feeds[i] = IFeed(address(feed));
        }
        sources = TapeLib.sourcesOf(symbols, feeds);
        ticks = TapeLib.merge(sources, Session({day: OPEN / 1 days, open: OPEN, close: CLOSE}), 2);
    }

    function assertTape(uint256 first, uint256 count) private view {
        (, Tick[] memory ticks) = this.cut(oneSymbol());
        vm.assertEq(ticks.length, count);
        for (uint256 n; n < count; ++n) {
            vm.assertEq(ticks[n].id(), first + n);
            vm.assertEq(ticks[n].isLast(), n == count - 1);
        }
    }

    function expectBroken(uint256 id) private {
        vm.expectRevert(abi.encodeWithSelector(FeedLib.BrokenFeed.selector, feed, id));
        this.cut(oneSymbol());
    }

    function twoRounds(int256 answer, int256 next) private returns (uint256 first) {
        first = feed.publish(answer, OPEN);
        feed.publish(next, OPEN + 1);
    }

    function oneSymbol() private pure returns (bytes32[] memory symbols) {
        symbols = new bytes32[](1);
        symbols[0] = "NVDA";
    }
}
