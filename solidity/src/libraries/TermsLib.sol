// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {SESSIONS_PER_EXAM, Terms} from "../interfaces/IExams.sol";
import {Writ} from "../interfaces/IWritCustody.sol";
import {WritLib} from "./WritLib.sol";

uint256 constant BPS = 10_000;

library TermsLib {
    /// @notice Whether exams can be drawn, and vaults opened and settled, under these terms.
    function isValid(Terms memory terms) internal pure returns (bool) {
        bool account = terms.payeeBps <= BPS && terms.stake > 0 && terms.termSeconds > 0;
        return terms.poolDays >= SESSIONS_PER_EXAM && account && WritLib.isValid(writ(terms, 0));
    }

    /// @notice The writ of an account that is funded at the time `start`.
    function writ(Terms memory terms, uint64 start) internal pure returns (Writ memory) {
        return Writ({
            maxPerTrade: terms.maxPerTrade,
            maxPerDay: terms.maxPerDay,
            activeFrom: terms.activeFrom,
            activeTo: terms.activeTo,
            expiry: start + terms.termSeconds,
            maxSlippageBps: terms.maxSlippageBps,
            quashed: false
        });
    }

    /// @notice The payee's share of a vault's final balance, rounded down.
    function payeeShare(Terms memory terms, uint256 balance) internal pure returns (uint256) {
        return Math.mulDiv(Math.saturatingSub(balance, terms.stake), terms.payeeBps, BPS);
    }
}
