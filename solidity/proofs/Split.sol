// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Account} from "../src/interfaces/IDesk.sol";
import {Status} from "../src/interfaces/IExams.sol";
import {BPS} from "../src/libraries/TermsLib.sol";
import {Stage} from "./support/Stage.sol";

/// @notice An account at the moment when its money is split.
/// @param cash The USDG in its vault.
/// @param proceeds What a sale of its stock brings.
/// @param unsold What the stock that settlement cannot sell is worth.
/// @param held The Desk's USDG.
/// @param wallet The payee's USDG.
/// @param isFrozen Whether USDG refuses to pay the payee.
struct Case {
    bool isForward;
    uint96 stake;
    uint16 payeeBps;
    uint96 cash;
    uint96 proceeds;
    uint96 unsold;
    uint96 held;
    uint96 wallet;
    uint96 owed;
    uint96 owedElsewhere;
    bool isFrozen;
}

/// @notice Settlements, payouts and later sales conserve USDG, and split it to the unit.
contract SplitProofs is Stage {
    /// @dev The one claim that a twin makes false.
    enum Lie {
        None,
        ShareRoundsUp,
        NothingIsOwed
    }

    struct Balances {
        uint256 desk;
        uint256 vault;
        uint256 payee;
        uint256 owed;
        uint256 totalOwed;
    }

    uint256 private constant FORWARD = 1;
    uint256 private constant REPLAY = 2;

    function setUp() public {
        deploy();
        assert(forwardExamBuyingAt(100) == FORWARD);
        skip(2 days);
        forward.grade(FORWARD, 1);
        fund(FORWARD);
        assert(replayExam(Status.Funded) == REPLAY);
    }

    function proveSettlement(Case memory given, uint32 delay, bool toClaim) public {
        _settlement(given, delay, toClaim, Lie.None);
    }

    function refuteSettlementRoundsUp(Case memory given) public {
        _settlement(_usual(given), 7 days, false, Lie.ShareRoundsUp);
    }

    function refuteSettlementNeverOwes(Case memory given) public {
        _settlement(_usual(given), 30 days, true, Lie.NothingIsOwed);
    }

    function provePayout(Case memory given) public {
        _payout(given, Lie.None);
    }

    function refutePayoutRoundsUp(Case memory given) public {
        _payout(_usual(given), Lie.ShareRoundsUp);
    }

    function refutePayoutNeverOwes(Case memory given) public {
        _payout(_usual(given), Lie.NothingIsOwed);
    }

    /// @dev A sale leaves the account as a settlement of the sum would, so this covers any number.
    function proveLaterSale(Case memory given) public {
        _laterSale(given, Lie.None);
    }

    function refuteLaterSaleRoundsUp(Case memory given) public {
        _laterSale(_usual(given), Lie.ShareRoundsUp);
    }

    function _settlement(Case memory given, uint32 delay, bool toClaim, Lie lie) private {
        uint256 id = _prepare(given);
        skip(delay);
        bool sells = block.timestamp < desk.closingOf(id).graceEndsAt;
        Balances memory before = _balances(id);

        vm.prank(PAYEE);
        toClaim ? desk.settleToClaim(id) : desk.settle(id);

        uint256 total = uint256(given.cash) + (sells ? given.proceeds : 0);
        uint256 share = _checkMoves(id, before, total, 0, toClaim || given.isFrozen, lie);
        Account memory account = desk.accounts(id);
        assert(account.balance == total && account.share == share);
        _checkShare(given, total, share, lie);
    }

    function _payout(Case memory given, Lie lie) private {
        uint256 id = _prepare(given);
        Balances memory before = _balances(id);

        vm.prank(PAYEE);
        desk.payOut(id);

        uint256 profit = given.cash - given.stake;
        uint256 share = _checkMoves(id, before, profit, given.stake, given.isFrozen, lie);
        // Settlement starts from these, so it splits none of this profit again.
        Account memory account = desk.accounts(id);
        assert(account.balance == 0 && account.share == 0 && desk.paidOut(id) == profit);
        _checkShare(given, given.cash, share, lie);
    }

    function _laterSale(Case memory given, Lie lie) private {
        uint256 id = _prepare(given);
        skip(30 days);
        vm.prank(PAYEE);
        desk.settleToClaim(id);
        uint256 earlier = desk.accounts(id).share;
        Balances memory before = _balances(id);

        desk.close(id, address(0), 0);

        uint256 share = earlier + _checkMoves(id, before, given.proceeds, 0, true, lie);
        uint256 total = uint256(given.cash) + given.proceeds;
        Account memory account = desk.accounts(id);
        assert(account.balance == total && account.share == share);
        _checkShare(given, total, share, lie);
    }

    /// @dev All that left the vault is with the Desk or the payee, who was paid or is owed.
    /// @return gain What the payee gained, either way.
    function _checkMoves(
        uint256 id,
        Balances memory before,
        uint256 moved,
        uint256 left,
        bool isOwed,
        Lie lie
    ) private view returns (uint256 gain) {
        Balances memory present = _balances(id);
        (uint256 paid, uint256 owed) = (present.payee - before.payee, present.owed - before.owed);
        assert(present.vault == left);
        assert(present.desk + paid == before.desk + moved);
        assert(present.totalOwed == before.totalOwed + owed);
        assert((isOwed ? paid : owed) == 0);
        if (lie == Lie.NothingIsOwed) assert(owed == 0);
        return paid + owed;
    }

    /// @dev The share is the payee's part of what is above the stake, rounded down.
    function _checkShare(Case memory given, uint256 total, uint256 share, Lie lie) private pure {
        uint256 exact = (total > given.stake ? total - given.stake : 0) * given.payeeBps;
        if (lie == Lie.ShareRoundsUp) assert(share * BPS >= exact);
        else assert(share == exact / BPS);
    }

    function _prepare(Case memory given) private returns (uint256 id) {
        vm.assume(given.stake > 0 && given.payeeBps <= BPS);
        id = given.isForward ? FORWARD : REPLAY;
        setSplit(given.stake, given.payeeBps);
        setOwed(PAYEE, given.owed, uint256(given.owed) + given.owedElsewhere);
        holdStock(id, given.proceeds, given.unsold);
        usdg.setBalance(desk.accounts(id).vault, given.cash);
        usdg.setBalance(address(desk), given.held);
        usdg.setBalance(PAYEE, given.wallet);
        if (given.isFrozen) usdg.freeze(PAYEE);
    }

    function _balances(uint256 id) private view returns (Balances memory) {
        return Balances({
            desk: usdg.balanceOf(address(desk)),
            vault: usdg.balanceOf(desk.accounts(id).vault),
            payee: usdg.balanceOf(PAYEE),
            owed: desk.owed(PAYEE),
            totalOwed: desk.totalOwed()
        });
    }

    /// @dev A twin needs only one case, and finds it sooner under the default terms.
    function _usual(Case memory given) private pure returns (Case memory) {
        (given.stake, given.payeeBps) = (STAKE, PAYEE_BPS);
        return given;
    }
}
