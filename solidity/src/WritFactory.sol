// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {Panic} from "@openzeppelin/contracts/utils/Panic.sol";
import {RLP} from "@openzeppelin/contracts/utils/RLP.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {WritVault} from "./WritVault.sol";
import {Writ} from "./interfaces/IWritCustody.sol";
import {IWritFactory} from "./interfaces/IWritFactory.sol";

/// @notice Opens vaults, each a clone of one contract that nobody can change.
contract WritFactory is IWritFactory {
    using RLP for RLP.Encoder;

    /// @dev A contract's nonce starts at 1, and the implementation takes that one.
    uint256 private constant FIRST_NONCE = 2;

    // forge-lint: disable-start(screaming-snake-case-immutable)
    address public immutable v3Factory;
    address public immutable usdg;
    bytes32 public immutable stockCodehash;
    /// @notice The code that every vault runs. It is no vault itself.
    address public immutable implementation;
    // forge-lint: disable-end(screaming-snake-case-immutable)

    mapping(address vault => bool) public isWrit;
    /// @dev This account's own nonce. It fixes each vault's address, so no list of them is stored.
    uint256 private _nonce = FIRST_NONCE;
    mapping(address opener => address[]) private _opened;

    constructor(address poolFactory, address cash, bytes32 codehash) {
        require(poolFactory != address(0) && cash != address(0), ZeroAddress());
        (v3Factory, usdg, stockCodehash) = (poolFactory, cash, codehash);
        implementation = address(new WritVault(poolFactory, cash, codehash));
    }

    /// @inheritdoc IWritFactory
    // Setting a vault up makes only static calls, and the event comes last as in the deployed one.
    // slither-disable-next-line reentrancy-events
    function open(
        address agent,
        Writ calldata writ,
        address[] calldata allow,
        uint24[] calldata fees
    ) external returns (address vault) {
        uint256 id = _nonce++ - FIRST_NONCE;
        vault = Clones.clone(implementation);
        isWrit[vault] = true;
        _opened[msg.sender].push(vault);

        WritVault(vault).initialize(msg.sender, agent, writ, allow, fees);
        emit WritOpened(id, msg.sender, vault, agent);
    }

    /// @inheritdoc IWritFactory
    function takesGuards() external pure returns (bool) {
        return true;
    }

    /// @inheritdoc IWritFactory
    function count() public view returns (uint256) {
        return _nonce - FIRST_NONCE;
    }

    /// @inheritdoc IWritFactory
    function vaultAt(uint256 id) public view returns (address) {
        if (id >= count()) Panic.panic(Panic.ARRAY_OUT_OF_BOUNDS);
        bytes memory creation = RLP.encoder().push(address(this)).push(FIRST_NONCE + id).encode();
        return address(uint160(uint256(keccak256(creation))));
    }

    /// @inheritdoc IWritFactory
    function vaults(uint256 from, uint256 n) external view returns (address[] memory out) {
        out = new address[](Math.min(n, Math.saturatingSub(count(), from)));
        for (uint256 i; i < out.length; ++i) {
            out[i] = vaultAt(from + i);
        }
    }

    /// @inheritdoc IWritFactory
    function vaultsOf(address owner) external view returns (address[] memory) {
        return _opened[owner];
    }
}
