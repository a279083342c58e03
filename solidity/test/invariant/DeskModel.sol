// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {TickMath} from "@uniswap/v4-core/src/libraries/TickMath.sol";

import {IRealPool} from "../../sandbox/MarketMaker.sol";
import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {WritFactory} from "../../src/WritFactory.sol";
import {Status, Terms} from "../../src/interfaces/IExams.sol";
import {GuardTerms} from "../../src/interfaces/IGuard.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {LiveFeed} from "../support/LiveFeed.sol";

/// @notice A small, busy Desk, and the books that the protocol says it should have.
/// @dev The books are kept from the handler's own arguments, the tokens' switches, the feeds
/// and the pools. Of the Desk they take only each vault's address. Of a vault they take whether it
/// filled, and the least that its slippage guard allows a closing sale.
abstract contract DeskModel is AccountTest {
    // Tighter than the default terms, so that a run meets every limit often.
    uint8 internal constant SEATS = 2;
    uint32 internal constant TERM = 2 days;
    uint96 internal constant TRADE_CAP = 1.5e6;
    uint96 internal constant DAY_CAP = 3e6;
    uint256 internal constant TIGHT_FLOOR = 1.98e6;

    struct Record {
        Status status;
        address payee;
        uint256 committedAt;
        uint256 drawBlock;
        address vault;
        uint256 expiry;
        /// @dev The expiry, or the time of an earlier quash.
        uint256 endsAt;
        bool quashed;
        bool[2] allowed;
        mapping(uint256 day => uint256) turnover;
        /// @dev Whether equity has been at the floor or above since a feed last moved.
        bool wasAtTheFloor;
        /// @dev What closing sales brought before settlement.
        uint256 soldFor;
        /// @dev The least that must be split: the cash, and the stock less the band and the fee.
        uint256 promised;
        /// @dev What has been split.
        uint256 balance;
        uint256 recoverableAt;
    }

    /// @dev One on each side of USDG in its pool.
    StockStandIn[2] internal stocks;
    IRealPool[2] internal pools;
    bytes32[2] private _symbols;
    bool[2] internal offered = [true, true];
    address[3] internal payees = [payee, named("second payee"), named("third payee")];

    uint256 internal examCount;
    mapping(uint256 id => Record) internal records;
    uint256[] internal fundedIds;
    mapping(address token => mapping(address holder => uint256)) internal held;
    mapping(address account => uint256) internal debt;

    /// @dev USDG that came from outside, and that went back there: gifts, and trades with pools.
    uint256 internal cashIn;
    uint256 internal cashOut;
    uint256 internal fillsOutsideTheWrit;
    uint256 internal refusalsThatMovedTokens;
    uint256 internal wrongVerdicts;

    function setUp() public virtual override {
        super.setUp();
        StockStandIn second = StockStandIn(address(uint160(address(usdg)) + 1));
        vm.etch(address(second), address(stock).code);
        stocks = [stock, second];
        (_symbols[0], _symbols[1]) = ("NVDA", "TSLA");
        pools = [pool, newPool(address(second), 3000, DEPTH)];
        pools[1].increaseObservationCardinalityNext(16);
        skip(5 minutes);

        turn(address(stock));
        turn(address(second));
        factory = new WritFactory(address(uniswap), address(usdg), address(stock).codehash);
        Terms memory terms = defaultTerms();
        (terms.seats, terms.termSeconds) = (SEATS, TERM);
        (terms.maxPerTrade, terms.maxPerDay) = (TRADE_CAP, DAY_CAP);
        desk = deploy(terms);
        GuardTerms memory guardTerms = desk.guardTerms();
        guardTerms.lossLimitBps = 100;
        vm.prank(firm);
        desk.setGuardTerms(guardTerms);
        offer(0, true);
        offer(1, true);
        give(address(usdg), address(desk), 5 * STAKE);
    }

    function offer(uint256 which, bool allowed) internal {
        offered[which] = allowed;
        list(_symbols[which], address(stocks[which]), pools[which].fee(), allowed);
    }

    function give(address token, address to, uint256 amount) internal {
        StockStandIn(token).mint(to, amount);
        held[token][to] += amount;
        if (token == address(usdg)) cashIn += amount;
    }

    function setAnswer(uint256 which, int192 answer) internal {
        bool moved = answer != feedOf(which).answer();
        feedOf(which).publish(answer);
        for (uint256 i; moved && i < fundedIds.length; ++i) {
            Record storage record = records[fundedIds[i]];
            if (record.status == Status.Funded) {
                record.wasAtTheFloor = equityOf(record) >= TIGHT_FLOOR;
            }
        }
    }

    function book(address token, address from, address to, uint256 amount) internal {
        held[token][from] -= amount;
        held[token][to] += amount;
    }

    function tokens() internal view returns (address[3] memory) {
        return [address(usdg), address(stocks[0]), address(stocks[1])];
    }

    function canMove(address token, address from, address to) internal view returns (bool) {
        if (token != address(usdg)) return !StockStandIn(token).paused();
        return !usdg.paused() && !usdg.isFrozen(from) && !usdg.isFrozen(to);
    }

    function totalDebt() internal view returns (uint256) {
        return debt[payees[0]] + debt[payees[1]] + debt[payees[2]];
    }

    function freeCash() internal view returns (uint256) {
        return held[address(usdg)][address(desk)] - totalDebt();
    }

    function seatsTaken() internal view returns (uint256 taken) {
        for (uint256 i; i < fundedIds.length; ++i) {
            Record storage record = records[fundedIds[i]];
            if (record.status == Status.Funded && vm.getBlockTimestamp() < record.expiry) ++taken;
        }
    }

    function isTradingTime(Record storage record) internal view returns (bool) {
        uint256 time = vm.getBlockTimestamp();
        bool inHours = time % 1 days >= 13 hours && time % 1 days < 21 hours;
        return !record.quashed && time < record.expiry && inHours;
    }

    function graceEndOf(Record storage record) internal view returns (uint256) {
        return record.endsAt + GRACE;
    }

    function shareOf(uint256 balance) internal pure returns (uint256) {
        return (Math.saturatingSub(balance, STAKE) * 4) / 5;
    }

    // At the feeds, worked out without the guard

    function feedOf(uint256 which) internal view returns (LiveFeed) {
        return feeds[_symbols[which]];
    }

    function priceOf(uint256 which) internal view returns (uint256) {
        int256 answer = feedOf(which).answer();
        return answer > 0 ? SafeCast.toUint256(answer) : 0;
    }

    function isPriced(uint256 which) internal view returns (bool) {
        return priceOf(which) > 0 && !stocks[which].oraclePaused();
    }

    function isStale(uint256 which) internal view returns (bool) {
        uint256 since = feedOf(which).stalledAt();
        return since != 0 && vm.getBlockTimestamp() > since + 25 hours;
    }

    /// @dev A gift of a stock that the account was never offered is no part of it.
    function sharesOf(Record storage record, uint256 which) internal view returns (uint256) {
        return record.allowed[which] ? held[address(stocks[which])][record.vault] : 0;
    }

    function valueOf(uint256 which, uint256 shares) internal view returns (uint256) {
        return (shares * priceOf(which)) / 1e20;
    }

    function equityOf(Record storage record) internal view returns (uint256) {
        return held[address(usdg)][record.vault] + valueOf(0, sharesOf(record, 0))
            + valueOf(1, sharesOf(record, 1));
    }

    /// @dev What the pool's fee and the band leave, in parts of 1e10.
    function keptOf(uint256 which) internal view returns (uint256) {
        return uint256(1e6 - pools[which].fee()) * 9900;
    }

    function leastAtTheFeed(uint256 which, uint256 shares) internal view returns (uint256) {
        return Math.ceilDiv(shares * priceOf(which) * keptOf(which), 1e30);
    }

    // In the pools

    /// @dev What a swap would bring now, or 0 if a token is in its way. The callback undoes it.
    function quote(uint256 which, bool buying, uint256 amount) internal returns (uint256 got) {
        bool zeroForOne = buying == (address(usdg) < address(stocks[which]));
        uint160 limit = zeroForOne ? TickMath.MIN_SQRT_PRICE + 1 : TickMath.MAX_SQRT_PRICE - 1;
        try pools[which].swap(address(this), zeroForOne, SafeCast.toInt256(amount), limit, "") {}
        catch (bytes memory reply) {
            if (reply.length == 32) got = abi.decode(reply, (uint256));
        }
    }

    function uniswapV3SwapCallback(int256 delta0, int256 delta1, bytes calldata) external pure {
        int256 got = -(delta0 < delta1 ? delta0 : delta1);
        assembly ("memory-safe") {
            mstore(0, got)
            revert(0, 32)
        }
    }

    /// @dev The pool's five-minute mean less its fee and the guard, worked out without the vault.
    /// It errs low, by a tick and by the vault's three roundings.
    function leastAtTheMean(uint256 which, bool buying, uint256 amount)
        internal
        view
        returns (uint256)
    {
        uint32[] memory ago = new uint32[](2);
        ago[0] = 300;
        (int56[] memory sums,) = pools[which].observe(ago);
        uint256 root = TickMath.getSqrtPriceAtTick(SafeCast.toInt24((sums[1] - sums[0]) / 300));
        uint256 worth = buying == (address(usdg) < address(stocks[which]))
            ? Math.mulDiv(amount, root * root, 2 ** 192)
            : Math.mulDiv(amount, 2 ** 192, root * root);
        return Math.saturatingSub((worth * (1e6 - pools[which].fee()) * 9899) / 1e10, 3);
    }
}
