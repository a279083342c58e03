// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice The Foundry cheatcodes that deployment uses.
interface ScriptVm {
    function envAddress(string calldata name) external view returns (address);
    function envOr(string calldata name, string calldata otherwise)
        external
        view
        returns (string memory);
    function readFile(string calldata path) external view returns (string memory);

    function keyExistsJson(string calldata json, string calldata key) external view returns (bool);
    function parseJsonKeys(string calldata json, string calldata key)
        external
        pure
        returns (string[] memory);
    function parseJsonAddress(string calldata json, string calldata key)
        external
        pure
        returns (address);
    function parseJsonBytes(string calldata json, string calldata key)
        external
        pure
        returns (bytes memory);
    function parseJsonBytes32(string calldata json, string calldata key)
        external
        pure
        returns (bytes32);
    function parseJsonInt(string calldata json, string calldata key) external pure returns (int256);
    function parseJsonUint(string calldata json, string calldata key)
        external
        pure
        returns (uint256);

    function startBroadcast() external;
    function stopBroadcast() external;
    function readCallers() external view returns (uint8 mode, address sender, address origin);
}
