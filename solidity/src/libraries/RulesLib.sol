// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";

import {Rules, When} from "../interfaces/IExaminer.sol";
import {SymbolLib} from "./SymbolLib.sol";

/// @notice Builds the one JSON spelling of a set of rules, whose hash a commit locks.
library RulesLib {
    uint256 private constant MAX_SYMBOLS = 5;

    /// @notice A field is outside what the protocol allows, so the rules have no canonical form.
    error InvalidRules();

    function hash(Rules memory rules) internal pure returns (bytes32) {
        return keccak256(canonical(rules));
    }

    /// @notice Keys sorted, no white space and no trailing zeros, as in RFC 8785.
    function canonical(Rules memory rules) internal pure returns (bytes memory) {
        require(isValid(rules), InvalidRules());
        bytes memory entry = abi.encodePacked(
            '{"pct":',
            _percent(rules.entryBps),
            rules.when == When.Drop ? ',"when":"drop"}' : ',"when":"rise"}'
        );
        bytes memory exit = abi.encodePacked(
            '{"stopPct":',
            _percent(rules.stopBps),
            ',"takeProfitPct":',
            _percent(rules.takeProfitBps),
            "}"
        );
        return bytes.concat(
            abi.encodePacked('{"entry":', entry, ',"exit":', exit),
            abi.encodePacked(',"sizePct":', Strings.toString(rules.sizePct)),
            abi.encodePacked(',"universe":[', _quoted(rules.universe), "]}")
        );
    }

    function isValid(Rules memory rules) internal pure returns (bool) {
        return _isUniverse(rules.universe) && _isPercent(rules.entryBps)
            && _isPercent(rules.takeProfitBps) && _isPercent(rules.stopBps) && rules.sizePct >= 10
            && rules.sizePct <= 100;
    }

    function _isUniverse(bytes32[] memory symbols) private pure returns (bool) {
        if (symbols.length == 0 || symbols.length > MAX_SYMBOLS) return false;
        for (uint256 i; i < symbols.length; ++i) {
            if (!SymbolLib.isValid(symbols[i])) return false;
            for (uint256 j; j < i; ++j) {
                if (symbols[j] == symbols[i]) return false;
            }
        }
        return true;
    }

    function _isPercent(uint256 bps) private pure returns (bool) {
        return bps >= 50 && bps <= 1000 && bps % 10 == 0;
    }

    function _percent(uint256 bps) private pure returns (string memory) {
        string memory whole = Strings.toString(bps / 100);
        uint256 tenths = (bps % 100) / 10;
        return tenths == 0 ? whole : string.concat(whole, ".", Strings.toString(tenths));
    }

    function _quoted(bytes32[] memory symbols) private pure returns (bytes memory list) {
        for (uint256 i; i < symbols.length; ++i) {
            list = abi.encodePacked(list, i == 0 ? '"' : ',"', SymbolLib.text(symbols[i]), '"');
        }
    }
}
