// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {Create2} from "@openzeppelin/contracts/utils/Create2.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {Terms} from "../../src/interfaces/IExams.sol";
import {PricedStock} from "../../src/interfaces/IGuard.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {IWritFactory} from "../../src/interfaces/IWritFactory.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {GasMeter, PlainToken} from "../support/GasMeter.sol";
import {LiveFeed} from "../support/LiveFeed.sol";
import {MarketTest} from "../support/MarketTest.sol";

/// @dev A guard asks one thing more of a stock. The flag is in a slot where the stand-in has zero.
contract PlainStock is PlainToken {
    bool public oraclePaused;
}

/// @dev The part of `fund` that makes a guarded vault, without the Desk's own books or the stake.
contract Opener {
    function open(
        IWritFactory factory,
        address guardCode,
        address agent,
        Writ calldata writ,
        PricedStock[] calldata stocks,
        uint24[] calldata fees
    ) external returns (IWritVault vault) {
        vault = IWritVault(factory.open(agent, writ, _tokensOf(stocks), fees));
        bytes memory config = abi.encode(vault, factory.usdg(), 950e6, 100, stocks);
        vault.setGuard(Clones.cloneWithImmutableArgs(guardCode, config));
    }

    function _tokensOf(PricedStock[] calldata stocks) private pure returns (address[] memory all) {
        all = new address[](stocks.length);
        for (uint256 i; i < all.length; ++i) {
            all[i] = stocks[i].token;
        }
    }
}

/// @dev Accounts of 1,000 USDG with seven stocks, each feed behind Chainlink's own proxy.
/// forge-config: default.isolate = true
contract DeskGasTest is AccountTest, GasMeter {
    uint256 private constant OPENING_TARGET = 900_000;
    uint256 private constant BUY_TARGET = 240_000;
    /// @dev So much that the account's cash alone is under its floor, and the guard must value it.
    uint256 private constant POSITION = 100e6;

    PricedStock[] private stocks;
    uint24[] private fees;

    function snapshotName() internal pure override returns (string memory) {
        return "gas-desk";
    }

    function setUp() public override(AccountTest, MarketTest) {
        super.setUp();
        Terms memory terms = defaultTerms();
        (terms.stake, terms.maxPerTrade, terms.maxPerDay) = (1000e6, 2000e6, 12_000e6);
        desk = deploy(terms);
        usdg.mint(address(desk), 10_000e6);
        _listBehindProxy("NVDA", address(stock));
        for (uint256 i; i < 6; ++i) {
            address token = address(newStock("STOCK"));
            newPool(token, FEE, DEPTH).increaseObservationCardinalityNext(16);
            _listBehindProxy(bytes32((0x41 + i) << 248), token);
        }
        skip(5 minutes);
    }

    function test_OpeningAGuardedVaultWithSevenStocksMeetsItsTarget() public {
        (Opener opener, address guardCode) = (new Opener(), desk.guardImplementation());
        Writ memory writ = desk.writOf();
        opener.open(factory, guardCode, agent, writ, stocks, fees);
        vm.assertLe(record("open, seven stocks, a factory's first", lastGas()), OPENING_TARGET);
        IWritVault vault = opener.open(factory, guardCode, agent, writ, stocks, fees);
        vm.assertLe(record("open, seven stocks, a later one", lastGas()), OPENING_TARGET);

        // A guard's cost is in its length, so this one must be as long as a Desk's.
        (uint256 id,) = funded();
        vm.assertEq(vault.guard().code.length, address(guardOf(id)).code.length);
    }

    function test_FundingMatchesTheSnapshot() public {
        funded();
        record("fund, seven stocks, a Desk's first", lastGas());
        funded();
        record("fund, seven stocks, a later one", lastGas());
    }

    function test_SettlingMatchesTheSnapshot() public {
        (uint256 id, address vault) = funded();
        usdg.mint(vault, 50e6);
        _recordSettling("settle, no stock", id);
        _hold(vault, 0);
        _recordSettling("settle, selling one stock", id);
        for (uint256 i = 1; i < stocks.length; ++i) {
            _hold(vault, i);
        }
        _recordSettling("settle, selling seven stocks", id);
    }

    function test_ABuyOfTheStockThatIsHeldMeetsItsTarget() public {
        (address same, address second, address last) = (_holding(0), _holding(1), _holding(6));
        fillRing(1);
        record("buy, busy pool, that stock held, tokens that check", _worstBuy(same, 2e6));
        record(
            "buy, busy pool, the last stock held, moving the tick, tokens that check",
            _worstBuy(last, 100e6)
        );

        vm.etch(address(usdg), type(PlainToken).runtimeCode);
        for (uint256 i; i < stocks.length; ++i) {
            vm.etch(stocks[i].token, type(PlainStock).runtimeCode);
        }
        vm.assertLe(record("buy, busy pool, that stock held", _worstBuy(same, 2e6)), BUY_TARGET);
        record("buy, busy pool, the next stock held", _worstBuy(second, 2e6));
        record("buy, busy pool, the last stock held", _worstBuy(last, 2e6));
        record("sale, busy pool", _worstTrade(same, address(stock), address(usdg), 0.01e18));
    }

    function _listBehindProxy(bytes32 symbol, address token) private {
        // forge-lint: disable-next-line(unsafe-cheatcode)
        string memory artifact = vm.readFile("node_modules/EACAggregatorProxy.json");
        bytes memory code = vm.parseJsonBytes(artifact, ".compilerOutput.evm.bytecode.object");
        bytes memory arguments = abi.encode(new LiveFeed(answerOf(PRICE)), address(0));
        address proxy = Create2.deploy(0, symbol, bytes.concat(code, arguments));
        vm.prank(firm);
        desk.setAllow(symbol, proxy, token, FEE, true);
        stocks.push(PricedStock({token: token, feed: proxy}));
        fees.push(FEE);
    }

    function _holding(uint256 which) private returns (address vault) {
        (, vault) = funded();
        _hold(vault, which);
    }

    function _hold(address vault, uint256 which) private {
        (uint8 code,) = tryTrade(vault, address(usdg), stocks[which].token, POSITION);
        vm.assertEq(uint256(code), Code.FILED);
    }

    function _recordSettling(string memory name, uint256 id) private {
        uint256 state = vm.snapshotState();
        address vault = desk.accounts(id).vault;
        vm.warp(desk.accounts(id).expiry);
        desk.settle(id);
        uint256 used = lastGas();
        vm.assertGt(usdg.balanceOf(payee), 0);
        for (uint256 i; i < stocks.length; ++i) {
            vm.assertEq(StockStandIn(stocks[i].token).balanceOf(vault), 0);
        }
        vm.revertToState(state);
        record(name, used);
    }

    function _worstBuy(address vault, uint256 cash) private returns (uint256) {
        return _worstTrade(vault, address(usdg), address(stock), cash);
    }

    function _worstTrade(address vault, address tokenIn, address tokenOut, uint256 amount)
        private
        returns (uint256)
    {
        (, uint256 least,,) = IWritVault(vault).quoteTwap(tokenIn, tokenOut, amount);
        // The least that the vault allows shifts as the mean does.
        least += least / 200;
        bytes memory trade = abi.encodeCall(
            IWritVault.execute,
            (tokenIn, tokenOut, amount, least, FEE, "entry: 0.5% under the open")
        );
        return worstFill(agent, vault, trade);
    }
}

/// forge-config: default.isolate = true
contract DeskGasFlippedTest is DeskGasTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
