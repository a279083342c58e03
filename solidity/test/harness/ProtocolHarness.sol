// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Rules} from "../../src/interfaces/IExaminer.sol";
import {Terms} from "../../src/interfaces/IExams.sol";
import {ForwardTerms} from "../../src/interfaces/IForwardExams.sol";
import {GuardTerms} from "../../src/interfaces/IGuard.sol";
import {DrawLib} from "../../src/libraries/DrawLib.sol";
import {ForwardTermsLib} from "../../src/libraries/ForwardTermsLib.sol";
import {GuardLib} from "../../src/libraries/GuardLib.sol";
import {RulesLib} from "../../src/libraries/RulesLib.sol";
import {TermsLib} from "../../src/libraries/TermsLib.sol";
import {TwapLib} from "../../src/libraries/TwapLib.sol";

/// @notice Opens the libraries to calls, so that they can be compared with the Python protocol.
contract ProtocolHarness {
    function canonical(Rules memory rules) external pure returns (bytes memory, bytes32) {
        return (RulesLib.canonical(rules), RulesLib.hash(rules));
    }

    function draw(bytes32 blockHash, uint256 id, uint256 poolDays)
        external
        pure
        returns (bytes32 seed, uint256[3] memory places)
    {
        seed = DrawLib.seedOf(blockHash, id);
        places = DrawLib.pick(seed, poolDays);
    }

    function payeeShare(Terms memory terms, uint256 balance) external pure returns (uint256) {
        return TermsLib.payeeShare(terms, balance);
    }

    function meanTick(int56 tickSum, uint32 window) external pure returns (int24) {
        return TwapLib.meanDown(tickSum, window);
    }

    function convert(int24 tick, uint128 amountIn, bool zeroForOne)
        external
        pure
        returns (uint256)
    {
        return TwapLib.convert(tick, amountIn, zeroForOne);
    }

    function areValid(Terms memory terms) external pure returns (bool) {
        return TermsLib.isValid(terms);
    }

    function areValidGuardTerms(GuardTerms memory terms) external pure returns (bool) {
        return GuardLib.isValid(terms);
    }

    function areValidForwardTerms(ForwardTerms memory terms) external pure returns (bool) {
        return ForwardTermsLib.isValid(terms);
    }

    function fairFeeBps(ForwardTerms memory terms, GuardTerms memory guard)
        external
        pure
        returns (uint256)
    {
        return ForwardTermsLib.fairFeeBps(terms, guard);
    }

    function floorOf(uint256 stake, uint256 lossLimitBps) external pure returns (uint256) {
        return GuardLib.floorOf(stake, lossLimitBps);
    }

    function atFeed(uint256 amount, uint256 price, uint256 fee, uint256 bandBps)
        external
        pure
        returns (uint256 value, uint256 leastBought, uint256 leastProceeds)
    {
        value = GuardLib.valueOf(amount, price);
        leastBought = GuardLib.leastBought(amount, price, fee, bandBps);
        leastProceeds = GuardLib.leastProceeds(amount, price, fee, bandBps);
    }
}
