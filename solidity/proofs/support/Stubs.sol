// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Holding} from "../../src/interfaces/IGuard.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";

// All that a Desk and its forward exams call. A proof chooses what each one answers.

/// @notice USDG with no allowances, which can refuse to pay one address.
contract UsdgStub {
    mapping(address holder => uint256) public balanceOf;
    address private _frozen;

    function setBalance(address holder, uint256 amount) external {
        balanceOf[holder] = amount;
    }

    function freeze(address holder) external {
        _frozen = holder;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return transferFrom(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) public returns (bool) {
        require(to != _frozen);
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}

/// @notice A vault that pays out what it is asked for, and takes any setting.
contract VaultStub {
    function withdraw(UsdgStub token, address to, uint256 amount) external {
        require(token.transfer(to, amount));
    }

    function setGuard(address) external {}

    function setAgent(address) external {}

    function setWrit(Writ calldata) external {}

    function quash() external {}

    function writ() external pure returns (Writ memory blank) {}

    function everAllowed(address) external pure returns (bool) {
        return false;
    }
}

/// @notice The factory of vaults, and of pools too.
contract FactoryStub {
    address public usdg;

    constructor(address token) {
        usdg = token;
    }

    function open(address, Writ calldata, address[] calldata, uint24[] calldata)
        external
        returns (address)
    {
        return address(new VaultStub());
    }

    function v3Factory() external view returns (address) {
        return address(this);
    }

    function getPool(address, address, uint24) external view returns (address) {
        return address(this);
    }

    function takesGuards() external pure returns (bool) {
        return true;
    }

    function stockCodehash() external pure returns (bytes32) {
        return 0;
    }
}

/// @notice An account's guard, whose sales bring the vault whatever a proof says.
contract GuardStub {
    UsdgStub private _usdg;
    address private _vault;
    uint256 private _proceeds;
    uint256 private _unsold;

    /// @param proceeds What a sale brings. With none, and nothing unsold, the vault holds no stock.
    /// @param unsold What the stock that `sellAll` leaves is worth.
    function hold(UsdgStub usdg, address vault, uint256 proceeds, uint256 unsold) external {
        (_usdg, _vault, _proceeds, _unsold) = (usdg, vault, proceeds, unsold);
    }

    function sell(address, uint256) public returns (uint256) {
        _usdg.setBalance(_vault, _usdg.balanceOf(_vault) + _proceeds);
        return _proceeds;
    }

    function sellAll() external returns (Holding[] memory) {
        sell(address(0), 0);
        return _worth(_unsold);
    }

    function holdings() external view returns (Holding[] memory) {
        return _worth(_proceeds + _unsold);
    }

    /// @dev These two answers let a stranger sell and stop the account, so they rule no call out.
    function mayBuy() external pure returns (bool) {
        return false;
    }

    function health() external pure returns (uint256 equity, uint256 floor) {
        return (0, 1);
    }

    function _worth(uint256 value) private pure returns (Holding[] memory held) {
        if (value == 0) return held;
        held = new Holding[](1);
        (held[0].amount, held[0].price, held[0].value) = (1, 1, value);
    }
}

/// @notice A grader on whose calendar every day trades.
contract ExaminerStub {
    address public desk;

    constructor(address itsDesk) {
        desk = itsDesk;
    }

    function calendar() external pure returns (uint16 firstDay, bytes memory codes) {
        bytes32 trading = bytes32(type(uint256).max / 255);
        return (0, abi.encode(trading, trading, trading, trading, trading));
    }
}

/// @notice A feed that answers 100, 110 and 100 at 15:00, 16:00 and 17:00 of every day.
contract FeedStub {
    uint80 private constant PHASE_ONE = 1 << 64;

    function phaseId() external pure returns (uint16) {
        return 1;
    }

    /// @dev An entry keeps this id only as a place to search from.
    function latestRoundData() external pure returns (uint80, int256, uint256, uint256, uint80) {
        return getRoundData(PHASE_ONE + 1);
    }

    function getRoundData(uint80 id)
        public
        pure
        returns (uint80, int256, uint256, uint256, uint80)
    {
        uint256 count = id - PHASE_ONE - 1;
        (uint256 day, uint256 place) = (count / 3, count % 3);
        uint256 time = day * 1 days + (15 + place) * 1 hours;
        return (id, place == 1 ? int256(110e8) : int256(100e8), time, time, id);
    }
}
