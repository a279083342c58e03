// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Status} from "../../src/interfaces/IExams.sol";
import {Ending, Progress} from "../../src/interfaces/IForwardExams.sol";
import {Stage} from "./Stage.sol";

/// @notice One call, and the world that it meets.
/// @param words The arguments of whichever function the selector names.
/// @param delay The seconds since the exams were staged.
/// @param blocks The blocks since then.
/// @param free The Desk's USDG beyond what is owed and reserved.
/// @param owed What the exams' payee is owed.
/// @param owedElsewhere What `CREDITOR` is owed.
/// @param cash The USDG in each account's vault.
/// @param proceeds What a sale of each account's stock brings.
/// @param frozen Whom USDG refuses to pay.
struct Call {
    bool toForward;
    address caller;
    bytes4 selector;
    uint256[5] words;
    uint32 delay;
    uint32 blocks;
    uint96 free;
    uint96 owed;
    uint96 owedElsewhere;
    uint96 cash;
    uint96 proceeds;
    address frozen;
}

/// @notice Where an exam stands. Only a forward exam has more than a status.
struct Standing {
    Status status;
    uint256 deadline;
    Ending ending;
    bool isReserved;
}

/// @notice Stages an exam of each kind in each status, and makes any call of anyone's on them.
abstract contract AnyCall is Stage {
    address internal constant CREDITOR = address(0xC0C0);

    // The exams' ids. The forward ones come first.
    uint256 internal constant LAPSED = 1;
    uint256 internal constant FORWARD_SETTLED = 2;
    uint256 internal constant FORWARD_FUNDED = 3;
    uint256 internal constant FORWARD_PASSED = 4;
    uint256 internal constant FORWARD_FAILED = 5;
    uint256 internal constant WINNING = 6;
    uint256 internal constant LOSING = 7;
    uint256 internal constant IDLE = 8;
    uint256 internal constant SETTLED = 9;
    uint256 internal constant FUNDED = 10;
    uint256 internal constant PASSED = 11;
    uint256 internal constant FAILED = 12;
    uint256 internal constant DRAWN = 13;
    uint256 internal constant COMMITTED = 14;
    uint256 internal constant NEXT = 15;

    // The slots of the mappings of exams and of entries.
    uint256 private constant EXAMS_SLOT = 11;
    uint256 private constant ENTRIES_SLOT = 4;

    /// @dev The `wordOf` each id before the call, from 0 to one past the next exam's.
    uint256[NEXT + 2] internal staged;

    function setUp() public {
        deploy();
        assert(forwardExamBuyingAt(100) == LAPSED);
        skip(2 days);
        forward.grade(LAPSED, 1);
        skip(30 days);
        forward.lapse(LAPSED);

        for (uint256 id = FORWARD_SETTLED; id <= FORWARD_FAILED; ++id) {
            assert(forwardExamBuyingAt(id == FORWARD_FAILED ? 110 : 100) == id);
        }
        skip(2 days);
        for (uint256 id = FORWARD_SETTLED; id <= FORWARD_FAILED; ++id) {
            forward.grade(id, 1);
        }
        fund(FORWARD_SETTLED);
        fund(FORWARD_FUNDED);
        _settleWithDust(FORWARD_SETTLED);
        assert(forwardExamBuyingAt(100) == WINNING);
        assert(forwardExamBuyingAt(110) == LOSING);
        assert(forwardExam() == IDLE);

        assert(replayExam(Status.Funded) == SETTLED);
        _settleWithDust(SETTLED);
        assert(replayExam(Status.Funded) == FUNDED);
        assert(replayExam(Status.Passed) == PASSED);
        assert(replayExam(Status.Failed) == FAILED);
        assert(replayExam(Status.Drawn) == DRAWN);
        assert(replayExam(Status.Committed) == COMMITTED);
        // For `FORWARD_PASSED` and the three exams that are under way.
        assert(forward.totalReserved() == 4 * STAKE);

        for (uint256 id = 1; id < NEXT; ++id) {
            (Standing memory read, Progress memory progress) =
                (standingOf(wordOf(id)), forward.progressOf(id));
            assert(read.status == desk.exams(id).status && read.deadline == progress.deadline);
            assert(read.ending == progress.ending && read.isReserved == progress.isReserved);
            staged[id] = wordOf(id);
        }
    }

    /// @notice An exam's standing, packed: its status in the lowest byte, and its progress above.
    /// @dev From storage, since the getters would take most of a proof's time. `setUp` compares them.
    function wordOf(uint256 id) internal view returns (uint256) {
        uint256 exam = uint256(vm.load(address(desk), keccak256(abi.encode(id, EXAMS_SLOT))));
        if (id > IDLE && id != NEXT) return exam & 0xff;
        uint256 entry = uint256(keccak256(abi.encode(id, ENTRIES_SLOT)));
        return uint256(vm.load(address(forward), bytes32(entry + 1))) >> 96 << 8 | exam & 0xff;
    }

    function standingOf(uint256 word) internal pure returns (Standing memory) {
        return Standing({
            status: Status(word & 0xff),
            deadline: word >> 8 & type(uint40).max,
            ending: Ending(word >> 48 & 0xff),
            isReserved: word >> 56 != 0
        });
    }

    /// @notice Sets the time, the debts and the balances that a call meets.
    function prepare(Call memory call) internal {
        // Neither contract can send a call that is not in its code.
        vm.assume(call.caller != address(desk) && call.caller != address(forward));
        // An entry cuts the calendar at the present day, and halmos needs a number for that.
        if (call.selector != forward.enter.selector) skip(call.delay);
        vm.roll(block.number + call.blocks);

        uint256 total = uint256(call.owed) + call.owedElsewhere;
        setOwed(PAYEE, call.owed, total);
        setOwed(CREDITOR, call.owedElsewhere, total);
        usdg.setBalance(address(desk), total + forward.totalReserved() + call.free);
        usdg.freeze(call.frozen);
    }

    /// @notice Makes the call. One that reverts changes nothing, so its path is dropped.
    function make(Call memory call) internal {
        vm.assume(!_isLongView(call.selector));
        if (_takesAnId(call.toForward, call.selector)) call.words[0] = _pickExam(call);
        // The Desk asks only that a feed has code. Trying each contract would add 500 paths.
        if (call.selector == desk.setAllow.selector) call.words[1] = uint160(feed);
        bytes memory data = _calldataOf(call);
        address target = call.toForward ? address(forward) : address(desk);

        vm.prank(call.caller);
        (bool ok,) = target.call(data);
        vm.assume(ok);
    }

    /// @notice Narrows a call to one function and first argument, so that a twin is refuted soon.
    function aim(Call memory call, bool toForward, bytes4 selector, uint256 first)
        internal
        pure
        returns (Call memory)
    {
        (call.toForward, call.selector, call.words[0]) = (toForward, selector, first);
        return call;
    }

    /// @dev The same id, but as a number on a path of its own if it is a staged exam's.
    function _pickExam(Call memory call) private returns (uint256) {
        for (uint256 id = 1; id < NEXT; ++id) {
            if (call.words[0] != id) continue;
            if (id == FORWARD_SETTLED || id == FORWARD_FUNDED || id == SETTLED || id == FUNDED) {
                usdg.setBalance(desk.accounts(id).vault, call.cash);
                holdStock(id, call.proceeds, 0);
            }
            return id;
        }
        return call.words[0];
    }

    function _calldataOf(Call memory call) private view returns (bytes memory) {
        uint256[5] memory words = call.words;
        if (call.selector == desk.reveal.selector) {
            return abi.encodeCall(desk.reveal, (words[0], abi.encode(words[1])));
        }
        if (call.selector == forward.enter.selector) {
            // The list of symbols starts after the four arguments, and has one.
            return abi.encodeWithSelector(
                forward.enter.selector, 4 * 32, words[1], words[2], words[3], 1, SYMBOL
            );
        }
        return abi.encodePacked(call.selector, words);
    }

    /// @dev Only for speed: a function that is not listed gets any first argument just the same.
    function _takesAnId(bool toForward, bytes4 selector) private view returns (bool) {
        if (toForward) {
            return selector == forward.order.selector || selector == forward.grade.selector
                || selector == forward.resign.selector || selector == forward.void.selector
                || selector == forward.lapse.selector;
        }
        return selector == desk.reveal.selector || selector == desk.draw.selector
            || selector == desk.grade.selector || selector == desk.fund.selector
            || selector == desk.quash.selector || selector == desk.quashUnderFloor.selector
            || selector == desk.close.selector || selector == desk.payOut.selector
            || selector == desk.settle.selector || selector == desk.settleToClaim.selector
            || selector == desk.recover.selector;
    }

    /// @dev Views whose reply has any length, which halmos cannot follow. A view changes nothing.
    function _isLongView(bytes4 selector) private view returns (bool) {
        return selector == desk.page.selector || selector == desk.rulesOf.selector
            || selector == forward.ordersOf.selector || selector == forward.offerFor.selector
            || selector == forward.offerOf.selector;
    }

    function _settleWithDust(uint256 id) private {
        holdStock(id, 0, 1);
        vm.prank(PAYEE);
        desk.quash(id);
        desk.settle(id);
    }
}
