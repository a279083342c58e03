// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";

import {Examiner} from "../../src/Examiner.sol";
import {ForwardExams} from "../../src/ForwardExams.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Exam, IExams, Status, Terms} from "../../src/interfaces/IExams.sol";
import {Ending, ForwardTerms, IForwardExams, Offer} from "../../src/interfaces/IForwardExams.sol";
import {IListings} from "../../src/interfaces/IListings.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {CalendarLib} from "../../src/libraries/CalendarLib.sol";
import {ForwardTermsLib} from "../../src/libraries/ForwardTermsLib.sol";
import {GuardLib} from "../../src/libraries/GuardLib.sol";
import {ForwardTest} from "./ForwardTest.sol";

contract ForwardEntryTest is ForwardTest {
    function test_AnEntryPaysTheFee_ReservesAStake_AndIsDrawnAtOnce() public {
        bytes32 offerHash = offerHashOf(both());
        usdg.mint(sender, ENTRY_FEE);
        vm.expectEmit(address(desk));
        emit IExams.Committed(1, agent, payee, sender, 0, L2_BLOCK + 2);
        vm.expectEmit(address(desk));
        emit IExams.Drawn(1, L2_BLOCK + 2, 0);
        vm.expectEmit(address(forward));
        emit IForwardExams.Entered(1, ENTRY_FEE, both(), LAST_DAY);
        vm.prank(sender);
        vm.assertEq(forward.enter(both(), agent, payee, offerHash), 1);

        Exam memory exam = desk.exams(1);
        vm.assertEq(
            abi.encode(exam.status, exam.sender, exam.agent, exam.payee, exam.rulesHash),
            abi.encode(Status.Drawn, sender, agent, payee, 0)
        );
        vm.assertEq(
            abi.encode(forward.progressOf(1)),
            abi.encode(100e6, DAY_ONE, 0, closeOf(LAST_DAY) + 30 days, Ending.None, true, 0)
        );
        assertHeld(1, 1);
        assertCash(sender, 0);
        assertCash(address(desk), TREASURY + ENTRY_FEE);
        vm.assertEq(desk.treasury(), TREASURY + ENTRY_FEE - STAKE);
        vm.assertEq(desk.freeSeats(), 5);
    }

    function test_AnEntryFixesTheListingsAndTheCalendar() public {
        Offer memory expected = Offer({
            stocks: desk.listings(),
            firstDay: DAY_ONE,
            lastDay: LAST_DAY,
            codes: weekdays(DAY_ONE, CALENDAR_END)
        });
        vm.assertEq(offerHashOf(both()), keccak256(abi.encode(expected)));
        uint256 id = entered();

        list("TSLA", address(tslaStock), 3000, false);
        vm.prank(firm);
        examiner.correct(DAY_ONE, 0);
        vm.assertEq(abi.encode(forward.offerOf(id)), abi.encode(expected));
    }

    function test_BothKindsOfExamShareTheDesksIds() public {
        vm.assertEq(abi.encode(committed(), entered(), committed()), abi.encode(1, 2, 3));
        vm.assertEq(forward.offerOf(1).stocks.length, 0);
        assertProgress(3, 0, Ending.None);
    }

    function test_RevertWhen_TheOfferHasChangedSinceItWasChecked() public {
        bytes32 offerHash = offerHashOf(both());
        newPool(address(stock), 10_000, DEPTH);
        list("NVDA", address(stock), 10_000, true);
        vm.expectRevert(IForwardExams.OfferChanged.selector);
        forward.enter(both(), agent, payee, offerHash);

        list("NVDA", address(stock), FEE, true);
        vm.prank(firm);
        examiner.correct(CALENDAR_END, 7);
        vm.expectRevert(IForwardExams.OfferChanged.selector);
        forward.enter(both(), agent, payee, offerHash);
    }

    function test_ANewDeskHasNoPlace_AndOnlyItsPresentFirmOpensAny() public {
        forward = new ForwardExams(address(desk), forwardTerms());
        vm.expectRevert(IForwardExams.NoFreePlace.selector);
        forward.enter(both(), agent, payee, 0);

        vm.prank(firm);
        desk.transferOwnership(stranger);
        vm.prank(stranger);
        desk.acceptOwnership();
        expectError(IForwardExams.NotTheFirm.selector, uint160(firm));
        setPlaces(1);

        vm.expectEmit(address(forward));
        emit IForwardExams.PlacesSet(1);
        vm.prank(stranger);
        forward.setPlaces(1);
        vm.assertEq(forward.places(), 1);
    }

    function test_RevertWhen_EveryPlaceIsTaken() public {
        setPlaces(1);
        entered();
        vm.expectRevert(IForwardExams.NoFreePlace.selector);
        forward.enter(both(), agent, payee, 0);
    }

    function test_ItNeedsAWholeStakeInTheTreasury_BeforeItsFee() public {
        sweep(address(usdg), firm, TREASURY - STAKE + 1);
        bytes32 offerHash = offerHashOf(both());
        expectTreasuryTooLow(STAKE - 1, STAKE);
        forward.enter(both(), agent, payee, offerHash);

        usdg.mint(address(desk), 1);
        entered();
        vm.assertEq(desk.treasury(), ENTRY_FEE);
    }

    function test_AReserveCanBeNeitherSweptNorStaked() public {
        entered();
        sweep(address(usdg), firm, TREASURY + ENTRY_FEE - 2 * STAKE + 1);
        expectTreasuryTooLow(STAKE - 1, STAKE);
        sweep(address(usdg), firm, STAKE);

        uint256 replay = graded(true);
        expectTreasuryTooLow(STAKE - 1, STAKE);
        fund(replay);
    }

    function test_RevertWhen_TheSenderLacksTheFee() public {
        bytes32 offerHash = offerHashOf(both());
        usdg.mint(sender, ENTRY_FEE - 1);
        vm.expectRevert(IToken.InsufficientFunds.selector);
        vm.prank(sender);
        forward.enter(both(), agent, payee, offerHash);
    }

    function test_TheFeeRoundsUp() public {
        Terms memory terms = defaultTerms();
        terms.stake += 1;
        forward = new ForwardExams(address(deploy(terms)), forwardTerms());
        vm.assertEq(forward.entryFee(), ENTRY_FEE + 1);
    }

    function test_ThePayeeMustPassTheGate() public {
        vm.prank(firm);
        desk.setToken(address(stock), 5);
        stock.mint(payee, 4);
        bytes32 offerHash = offerHashOf(both());
        vm.expectRevert(abi.encodeWithSelector(IDesk.BelowMinimum.selector, 1, 4, 5));
        forward.enter(both(), agent, payee, offerHash);

        stock.mint(payee, 1);
        assertStatus(entered(), Status.Drawn);
    }

    function test_RevertWhen_TheAgentOrPayeeIsZeroOrOneOfTheDesksContracts() public {
        bytes32 offerHash = offerHashOf(both());
        address[3] memory wrong = [address(0), address(desk), address(forward)];
        for (uint256 i; i < wrong.length; ++i) {
            expectInvalidAddress(wrong[i]);
            forward.enter(both(), wrong[i], payee, offerHash);
            expectInvalidAddress(wrong[i]);
            forward.enter(both(), agent, wrong[i], offerHash);
        }
    }

    function test_ItTakesOneToFiveSymbols_EachOnceAndInOrder() public {
        bytes32[] memory symbols = new bytes32[](0);
        _assertInvalid(symbols);
        symbols = both();
        symbols[1] = "NVDA";
        _assertInvalid(symbols);
        symbols[0] = "TSLA";
        _assertInvalid(symbols);

        bytes32[] memory six = new bytes32[](6);
        symbols = new bytes32[](5);
        for (uint256 i; i < six.length; ++i) {
            six[i] = bytes32((0x41 + i) << 248);
            listNew(six[i], FEE);
            if (i < symbols.length) symbols[i] = six[i];
        }
        _assertInvalid(six);
        vm.assertEq(forward.offerOf(enter(symbols)).stocks[4].symbol, "E");
    }

    function test_RevertWhen_ASymbolIsUnlistedOrNoLongerOffered() public {
        expectError(IForwardExams.SymbolNotOffered.selector, uint256(only("AAPL")[0]));
        forward.offerFor(only("AAPL"));
        list("TSLA", address(tslaStock), 3000, false);
        expectError(IForwardExams.SymbolNotOffered.selector, uint256(both()[1]));
        forward.offerFor(both());
    }

    function test_RevertWhen_TheVaultsTakeNoGuard() public {
        useFactoryWithoutGuards();
        lockExaminer(TODAY, weekdays(TODAY, CALENDAR_END));
        offerForward(forwardTerms());
        vm.expectRevert(IForwardExams.VaultsUnguarded.selector);
        forward.enter(only("NVDA"), agent, payee, 0);
    }

    function test_RevertWhen_TheGraderIsUnlockedOrAKey() public {
        _newDesk(forwardTerms());
        examiner = new Examiner(address(desk), TODAY, weekdays(TODAY, CALENDAR_END));
        vm.prank(firm);
        desk.setGrader(address(examiner));
        vm.expectRevert(IForwardExams.NoLockedExaminer.selector);
        forward.offerFor(only("NVDA"));

        vm.startPrank(firm);
        desk.setGrader(stranger);
        desk.lockGrader();
        vm.expectRevert(IForwardExams.NoLockedExaminer.selector);
        forward.offerFor(only("NVDA"));
    }

    function test_RevertWhen_TheCalendarEndsBeforeTheAccountOrTheExamCould() public {
        skip(1 days);
        vm.expectRevert(IForwardExams.CalendarTooShort.selector);
        forward.offerFor(both());
        vm.warp(closeOf(CALENDAR_END - 1));
        vm.expectRevert(IForwardExams.CalendarTooShort.selector);
        forward.offerFor(both());
    }

    function test_RevertWhen_TheCalendarStartsAfterTomorrow() public {
        vm.warp(closeOf(TODAY - 2));
        expectError(CalendarLib.OutsideCalendar.selector, TODAY - 1);
        forward.offerFor(both());
    }

    function test_TheLongestCalendarThatAnEntryTakesCanBeFunded() public {
        ForwardTerms memory terms = forwardTerms();
        terms.accountSeconds = (4000 - 67) * 1 days;
        _newDesk(terms);
        list("TSLA", address(tslaStock), 3000, true);
        lockExaminer(TODAY, weekdays(TODAY, TODAY + 4100));
        (, address vault) = account();
        buy(vault, 1e6);

        terms.accountSeconds += 1;
        forward = new ForwardExams(address(desk), terms);
        expectError(IForwardExams.TooManyDays.selector, 4001);
        forward.offerFor(both());
    }

    function test_RevertWhen_AnyoneElseAdmitsAnExam() public {
        expectError(IExams.NotGrader.selector, uint160(firm));
        vm.prank(firm);
        desk.admit(sender, agent, payee);
    }

    function test_OnlyTheFirmNamesTheForwardExams_AndOnlyOnce() public {
        address second = address(new ForwardExams(address(desk), forwardTerms()));
        expectError(Ownable.OwnableUnauthorizedAccount.selector, uint160(address(this)));
        desk.setForwardExams(second);
        vm.expectRevert(IExams.ForwardExamsAreSet.selector);
        vm.prank(firm);
        desk.setForwardExams(second);
    }

    function test_RevertWhen_WhatIsNamedWouldLockTheTreasuryUp() public {
        desk = deploy(defaultTerms());
        address itsExaminer = address(new Examiner(address(desk), TODAY, hex"01"));
        address[4] memory wrong = [address(0), address(usdg), itsExaminer, address(forward)];
        vm.startPrank(firm);
        for (uint256 i; i < wrong.length; ++i) {
            vm.expectRevert(IExams.ForeignForwardExams.selector);
            desk.setForwardExams(wrong[i]);
        }

        forward = new ForwardExams(address(desk), forwardTerms());
        vm.expectEmit(address(desk));
        emit IExams.ForwardExamsSet(address(forward));
        desk.setForwardExams(address(forward));
    }

    function test_RevertWhen_TheTermsAreOutOfRangeOrTheDeskIsNoContract() public {
        ForwardTerms memory terms = forwardTerms();
        expectError(IListings.NotAContract.selector, uint160(stranger));
        this.construct(stranger, terms);
        terms.delaySeconds = 0;
        vm.expectRevert(IExams.InvalidTerms.selector);
        this.construct(address(desk), terms);
    }

    function test_TheFairFeeOfTheDefaultTerms() public pure {
        vm.assertEq(ForwardTermsLib.fairFeeBps(forwardTerms(), GuardLib.defaults()), 232);
    }

    /// @dev External, so that a constructor's revert does not end the test.
    function construct(address examDesk, ForwardTerms memory terms) external {
        new ForwardExams(examDesk, terms);
    }

    function _newDesk(ForwardTerms memory terms) private {
        desk = deploy(defaultTerms());
        openForBusiness();
        offerForward(terms);
    }

    function _assertInvalid(bytes32[] memory symbols) private {
        vm.expectRevert(IForwardExams.InvalidSymbols.selector);
        forward.offerFor(symbols);
    }
}
