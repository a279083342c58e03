// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {WritFactory} from "../../src/WritFactory.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {GasMeter, PlainToken} from "../support/GasMeter.sol";
import {MarketTest} from "../support/MarketTest.sol";
import {VaultTest} from "./VaultTest.sol";

/// @dev A vault with no guard.
/// forge-config: default.isolate = true
contract GasTest is VaultTest, GasMeter {
    uint256 private constant OPENING_TARGET = 700_000;
    uint256 private constant TRADE_TARGET = 190_000;
    uint256 private constant REFUSAL_TARGET = 47_000;

    function snapshotName() internal pure override returns (string memory) {
        return "gas";
    }

    function setUp() public override(VaultTest, MarketTest) {
        super.setUp();
    }

    function test_OpeningWithSevenStocksMeetsItsTarget() public {
        (address[] memory allow, uint24[] memory fees) = (new address[](7), new uint24[](7));
        for (uint256 i; i < 7; ++i) {
            (allow[i], fees[i]) = (otherStock(), FEE);
        }
        factory = new WritFactory(address(uniswap), address(usdg), address(stock).codehash);

        open(defaultWrit(), allow, fees);
        vm.assertLe(record("open, seven stocks, a factory's first", lastGas()), OPENING_TARGET);
        open(defaultWrit(), allow, fees);
        vm.assertLe(record("open, seven stocks, a later one", lastGas()), OPENING_TARGET);
    }

    function test_AnEarlyRefusalMeetsItsTarget() public {
        Order memory order = buy(2e6);
        skip(6 hours);
        (uint8 code,) = send(order);
        vm.assertLe(record("refusal, off hours", lastGas()), REFUSAL_TARGET);
        vm.assertEq(code, Code.OFF_HOURS);
    }

    function test_ATradeOnAQuietPoolMeetsTheTarget() public {
        fillRing(1);
        usePlainTokens();
        skip(1 hours);
        fills(buy(2e6));
        vm.assertLe(record("buy, quiet pool", gasOf(buy(2e6))), TRADE_TARGET);
        vm.assertLe(record("sale, quiet pool", gasOf(sale(0.01e18))), TRADE_TARGET);
    }

    function test_ATradeOnABusyPoolMeetsItsTarget() public {
        fillRing(1);
        fills(buy(2e6));
        record("buy, busy pool, tokens that check pauses and lists", worstOf(buy(2e6)));
        usePlainTokens();
        vm.assertLe(record("buy, busy pool", worstOf(buy(2e6))), TRADE_TARGET);
        vm.assertLe(record("sale, busy pool", worstOf(sale(0.01e18))), TRADE_TARGET);
        vm.assertLe(record("buy, busy pool, moving the tick", worstOf(buy(100e6))), TRADE_TARGET);
    }

    function test_ATradeOnAPoolThatMovesLessOftenMeetsTheTarget() public {
        fillRing(7);
        usePlainTokens();
        fills(buy(2e6));
        vm.assertLe(record("buy, a move every 7 s", worstOf(buy(2e6))), TRADE_TARGET);
    }

    function test_ADaysFirstBuyOfAStockMatchesTheSnapshot() public {
        fillRing(1);
        stock.adminBurn(address(vault), SHARES);
        record("first buy, busy pool, moving the tick, tokens that check", worstOf(buy(100e6)));
        usePlainTokens();
        record("first buy, busy pool", worstOf(buy(2e6)));
    }

    /// @dev The targets are for plain tokens: what an issuer's checks cost is not the vault's.
    function usePlainTokens() private {
        vm.etch(address(usdg), type(PlainToken).runtimeCode);
        vm.etch(address(stock), type(PlainToken).runtimeCode);
    }

    function worstOf(Order memory order) private returns (uint256) {
        // The floor shifts as the mean does.
        order.minOut += order.minOut / 200;
        return worstFill(agent, address(vault), encoded(order, REASON));
    }

    function gasOf(Order memory order) private returns (uint256) {
        return gasOfFill(agent, address(vault), encoded(order, REASON));
    }
}

/// forge-config: default.isolate = true
contract GasFlippedTest is GasTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
