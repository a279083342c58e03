// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {WritVault} from "../../src/WritVault.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {MarketTest} from "../support/MarketTest.sol";
import {Vm} from "../support/Vm.sol";

/// @notice An open vault that holds 1,000 USDG and five shares at $200.
abstract contract VaultTest is MarketTest {
    struct Order {
        address tokenIn;
        address tokenOut;
        uint256 amountIn;
        uint256 minOut;
        uint24 fee;
    }

    uint256 internal constant CASH = 1000e6;
    uint256 internal constant SHARES = 5e18;
    uint256 internal constant TRADE_CAP = 100e6;
    uint256 internal constant DAY_CAP = 250e6;
    string internal constant REASON = "entry: 0.5% under the open";

    address internal owner = named("owner");
    address internal agent = named("agent");
    address internal stranger = named("stranger");
    WritVault internal vault;

    function setUp() public virtual override {
        super.setUp();
        useVault(open(defaultWrit(), list(address(stock)), tiers(FEE)));
    }

    function defaultWrit() internal pure returns (Writ memory) {
        return Writ({
            maxPerTrade: TRADE_CAP,
            maxPerDay: DAY_CAP,
            activeFrom: 13,
            activeTo: 21,
            // forge-lint: disable-next-line(unsafe-typecast)
            expiry: uint64(START + 7 days),
            maxSlippageBps: 100,
            quashed: false
        });
    }

    function open(Writ memory writ, address[] memory allow, uint24[] memory fees)
        internal
        returns (WritVault)
    {
        vm.prank(owner);
        return WritVault(factory.open(agent, writ, allow, fees));
    }

    function useVault(WritVault opened) internal {
        vault = opened;
        usdg.mint(address(vault), CASH);
        stock.mint(address(vault), SHARES);
    }

    function setWrit(Writ memory writ) internal {
        vm.prank(owner);
        vault.setWrit(writ);
    }

    function setCaps(uint256 perTrade, uint256 perDay) internal {
        Writ memory writ = vault.writ();
        (writ.maxPerTrade, writ.maxPerDay) = (perTrade, perDay);
        setWrit(writ);
    }

    function setAllowed(address token, bool ok) internal {
        vm.prank(owner);
        vault.setAllowed(list(token), ok);
    }

    function pin(uint24 fee) internal {
        vm.prank(owner);
        vault.setPoolFee(address(stock), fee);
    }

    // Orders

    function buy(uint256 cash) internal view returns (Order memory) {
        return atFloor(address(usdg), address(stock), cash);
    }

    function sale(uint256 shares) internal view returns (Order memory) {
        return atFloor(address(stock), address(usdg), shares);
    }

    function atFloor(address tokenIn, address tokenOut, uint256 amountIn)
        internal
        view
        returns (Order memory order)
    {
        (order.tokenIn, order.tokenOut, order.amountIn) = (tokenIn, tokenOut, amountIn);
        (, order.minOut, order.fee,) = vault.quoteTwap(tokenIn, tokenOut, amountIn);
    }

    function encoded(Order memory order, string memory reason)
        internal
        pure
        returns (bytes memory)
    {
        return abi.encodeCall(
            IWritVault.execute,
            (order.tokenIn, order.tokenOut, order.amountIn, order.minOut, order.fee, reason)
        );
    }

    function send(Order memory order) internal returns (uint8 code, uint256 amountOut) {
        vm.prank(agent);
        return vault.execute(
            order.tokenIn, order.tokenOut, order.amountIn, order.minOut, order.fee, REASON
        );
    }

    // Outcomes

    function fills(Order memory order) internal returns (uint256) {
        (uint8 code, uint256 amountOut) = send(order);
        vm.assertEq(code, Code.FILED);
        vm.assertGe(amountOut, order.minOut);
        return amountOut;
    }

    /// @dev What the order would bring. The chain is then put back.
    function proceeds(Order memory order) internal returns (uint256 amountOut) {
        uint256 state = vm.snapshotState();
        amountOut = fills(order);
        vm.revertToState(state);
    }

    /// @dev Every refusal in these suites is held to the whole promise: one log, and only `seq`
    /// changes.
    function isRefused(Order memory order, uint8 expected) internal {
        (bytes memory before, uint256 seq) = (books(), vault.seq() + 1);
        vm.recordLogs();
        (uint8 code, uint256 amountOut) = send(order);

        vm.assertEq(code, expected);
        vm.assertEq(amountOut, 0);
        vm.assertEq(vault.seq(), seq);
        vm.assertEq(books(), before);
        Vm.Log memory log = onlyLogOf(address(vault));
        bytes32 topic = 0x61ac5af4ae6d5cee1115ca29ef21b6326d52c7185b998b14b3a8db1f0e0225a8;
        vm.assertEq(abi.encodePacked(log.topics), abi.encode(topic, seq, expected));
        vm.assertEq(log.data, abi.encode(order.tokenIn, order.tokenOut, order.amountIn, REASON));
    }

    function reverts(Order memory order, bytes memory expected) internal {
        reverts(agent, encoded(order, REASON), expected);
    }

    /// @dev Unlike `expectRevert`, this tells an empty error from any other, byte for byte.
    function reverts(address caller, bytes memory data, bytes memory expected) internal {
        vm.prank(caller);
        (bool ok, bytes memory failure) = address(vault).call(data);
        vm.assertFalse(ok);
        vm.assertEq(failure, expected);
    }

    /// @dev All that a trade can move.
    function books() internal view returns (bytes memory) {
        (uint160 root,, uint16 newest,,,,) = pool.slot0();
        return abi.encode(
            usdg.balanceOf(address(vault)),
            stock.balanceOf(address(vault)),
            usdg.balanceOf(address(pool)),
            stock.balanceOf(address(pool)),
            vault.spentToday(),
            root,
            newest
        );
    }

    function onlyLogOf(address emitter) internal returns (Vm.Log memory) {
        Vm.Log[] memory logs = logsOf(emitter);
        vm.assertEq(logs.length, 1);
        return logs[0];
    }

    function logsOf(address emitter) internal returns (Vm.Log[] memory logs) {
        logs = vm.getRecordedLogs();
        uint256 count = 0;
        for (uint256 i; i < logs.length; ++i) {
            if (logs[i].emitter == emitter) logs[count++] = logs[i];
        }
        assembly ("memory-safe") {
            mstore(logs, count)
        }
    }

    function errorOf(bytes4 selector) internal pure returns (bytes memory) {
        return abi.encodePacked(selector);
    }

    function errorText(string memory text) internal pure returns (bytes memory) {
        return abi.encodeWithSignature("Error(string)", text);
    }

    // Lists

    function list(address only) internal pure returns (address[] memory tokens) {
        tokens = new address[](1);
        tokens[0] = only;
    }

    function list(address first, address second) internal pure returns (address[] memory tokens) {
        tokens = new address[](2);
        (tokens[0], tokens[1]) = (first, second);
    }

    function tiers(uint24 only) internal pure returns (uint24[] memory fees) {
        fees = new uint24[](1);
        fees[0] = only;
    }

    /// @dev Another stock, with a pool, that the vault has not heard of.
    function otherStock() internal returns (address token) {
        token = address(newStock("AAPL"));
        newPool(token, FEE, DEPTH);
    }
}
