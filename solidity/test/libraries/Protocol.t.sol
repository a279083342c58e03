// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Rules, When} from "../../src/interfaces/IExaminer.sol";
import {RulesLib} from "../../src/libraries/RulesLib.sol";
import {ProtocolHarness} from "../harness/ProtocolHarness.sol";
import {Test} from "../support/Test.sol";

/// @dev tests/parity compares these libraries with Python over their whole range.
contract ProtocolTest is Test {
    ProtocolHarness private harness = new ProtocolHarness();

    function test_CanonicalFormAndHash() public view {
        (bytes memory text, bytes32 hash) = harness.canonical(_rules());
        vm.assertEq(
            text,
            '{"entry":{"pct":1,"when":"drop"},"exit":{"stopPct":1,"takeProfitPct":1.5},'
            '"sizePct":50,"universe":["NVDA","TSLA"]}'
        );
        vm.assertEq(hash, 0x1c81c4602ba5f91ee99f40f1e7fec2453ec09c940082e249723c357189a86739);
    }

    function test_CanonicalFormAtTheEndsOfEachRange() public view {
        Rules memory rules = _rules();
        (rules.when, rules.entryBps, rules.stopBps, rules.sizePct) = (When.Rise, 50, 1000, 100);
        rules.universe[1] = "ABCDEFGH";
        (bytes memory text,) = harness.canonical(rules);
        vm.assertEq(
            text,
            '{"entry":{"pct":0.5,"when":"rise"},"exit":{"stopPct":10,"takeProfitPct":1.5},'
            '"sizePct":100,"universe":["NVDA","ABCDEFGH"]}'
        );
    }

    function test_RevertWhen_RulesAreInvalid() public {
        Rules[7] memory all = [_rules(), _rules(), _rules(), _rules(), _rules(), _rules(), _rules()];
        all[0].universe = new bytes32[](0);
        all[1].universe[1] = "NVDA";
        all[2].universe[1] = 'A","B';
        all[3].entryBps = 40;
        all[4].takeProfitBps = 1010;
        all[5].stopBps = 105;
        all[6].sizePct = 101;
        for (uint256 i; i < all.length; ++i) {
            vm.expectRevert(RulesLib.InvalidRules.selector);
            harness.canonical(all[i]);
        }
    }

    function testFuzz_ADrawIsThreeDifferentDaysOfThePoolInOrder(bytes32 hash, uint256 poolDays)
        public
        view
    {
        poolDays = bound(poolDays, 3, 255);
        (, uint256[3] memory places) = harness.draw(hash, 1, poolDays);
        vm.assertLt(places[0], places[1]);
        vm.assertLt(places[1], places[2]);
        vm.assertLt(places[2], poolDays);
    }

    function _rules() private pure returns (Rules memory rules) {
        rules = Rules({
            universe: new bytes32[](2),
            when: When.Drop,
            entryBps: 100,
            takeProfitBps: 150,
            stopBps: 100,
            sizePct: 50
        });
        (rules.universe[0], rules.universe[1]) = ("NVDA", "TSLA");
    }
}
