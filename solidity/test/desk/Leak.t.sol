// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {BPS} from "../../src/libraries/TermsLib.sol";
import {AccountTest} from "../support/AccountTest.sol";

/// @dev What a hostile agent can lose on purpose, under the default terms. It moves the pool against
/// the vault, trades at the worst price that fills, and moves the pool back. Nothing here trades
/// against the false price, as arbitrage would on a live pool. `-vv` prints the figures.
contract LeakTest is AccountTest {
    uint256 private constant BAND_BPS = 100;

    event log_named_decimal_uint(string name, uint256 value, uint256 decimals);

    function test_AnAgentLeaksAtMostTheLossLimitTheBandAndAFee() public {
        _assertLeaksUpToTheBound(FEE);
    }

    function test_APoolWithAHigherFeeLeaksThatMuchMore() public {
        pool = newPool(address(stock), 3000, DEPTH);
        pool.increaseObservationCardinalityNext(16);
        list("NVDA", address(stock), 3000, true);
        skip(5 minutes);
        _assertLeaksUpToTheBound(3000);
    }

    /// @dev Pools are moved anywhere between half and twice the price, for any length of time.
    function testFuzz_NoSeriesOfTradesTakesEquityFarUnderTheFloor(uint256 seed) public {
        (, address vault) = funded();
        for (uint256 i; i < 24; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            bool buying = stock.balanceOf(vault) == 0 || seed % 3 == 0;
            uint256 offBps = (seed >> 8) % 4 == 0 ? (seed >> 16) % 5000 : 60 + (seed >> 16) % 45;
            holdPool(buying ? PRICE * (BPS + offBps) / BPS : PRICE * (BPS - offBps) / BPS);
            uint256 held = buying ? usdg.balanceOf(vault) : stock.balanceOf(vault);
            uint256 amount = held / (1 + (seed >> 64) % 2);
            if (amount > 0) buying ? tryBuy(vault, amount) : trySell(vault, amount);
            vm.assertGe(worthAt(vault, PRICE), STAKE - _bound(FEE));
        }
    }

    function test_WithNoGuardOnTrades_OnlyAQuashLimitsTheLeak() public {
        useFactoryWithoutGuards();
        emit log_named_decimal_uint("no guard, mean held off market, %", 1000, 2);
        (uint256 id, uint256 leak) = _leakForADay(1000);
        vm.assertApproxEqAbs(leak, 1_999_000, 2000);
        desk.quash(id);
    }

    function _assertLeaksUpToTheBound(uint24 fee) private {
        emit log_named_decimal_uint("loss limit + band + fee", _bound(fee), 6);
        uint256 start = vm.snapshotState();
        uint16[3] memory offBps = [0, 100, 1000];
        for (uint256 i; i < offBps.length; ++i) {
            emit log_named_decimal_uint("mean held off market, %", offBps[i], 2);
            (, uint256 leak) = _leakForADay(offBps[i]);
            vm.assertLe(leak, _bound(fee));
            // The attack does work, as far as the guard lets it.
            if (offBps[i] <= BAND_BPS) vm.assertGt(leak, (STAKE - FLOOR) * 9 / 10);
            vm.revertToState(start);
        }
    }

    function _bound(uint24 fee) private pure returns (uint256) {
        return STAKE - FLOOR + (FLOOR * (BAND_BPS + fee / 100)) / BPS;
    }

    function _leakForADay(uint256 offBps) private returns (uint256 id, uint256 leak) {
        address vault;
        (id, vault) = funded();
        uint256 closing = START + 6 hours - 15 minutes;
        while (vm.getBlockTimestamp() < closing) {
            // Half of the room is kept for the sale.
            uint256 cash = Math.min(usdg.balanceOf(vault), IWritVault(vault).leftToday() / 2);
            if (cash < 1000) break;
            holdPool((PRICE * (BPS + offBps)) / BPS);
            if (!_tradeAtTheWorstPrice(vault, true, cash)) break;
            holdPool((PRICE * (BPS - offBps)) / BPS);
            _tradeAtTheWorstPrice(vault, false, stock.balanceOf(vault));
        }
        leak = STAKE - worthAt(vault, PRICE);
        emit log_named_decimal_uint("  leak", leak, 6);
    }

    /// @dev Bisects for the worst spot price at which the vault still fills, and trades there.
    function _tradeAtTheWorstPrice(address vault, bool buying, uint256 amount)
        private
        returns (bool filled)
    {
        (uint256 fills, uint256 refuses) = (PRICE, buying ? PRICE * 115 / 100 : PRICE * 85 / 100);
        uint256 start = vm.snapshotState();
        for (uint256 i; i < 15; ++i) {
            uint256 price = (fills + refuses) / 2;
            if (_fillsAt(price, vault, buying, amount)) fills = price;
            else refuses = price;
            vm.revertToState(start);
        }
        return _fillsAt(fills, vault, buying, amount);
    }

    function _fillsAt(uint256 price, address vault, bool buying, uint256 amount)
        private
        returns (bool)
    {
        movePrice(price);
        (uint8 code,) = buying ? tryBuy(vault, amount) : trySell(vault, amount);
        return code == Code.FILED;
    }
}
