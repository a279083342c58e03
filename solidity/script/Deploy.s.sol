// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Bytes} from "@openzeppelin/contracts/utils/Bytes.sol";
import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Desk} from "../src/Desk.sol";
import {Examiner} from "../src/Examiner.sol";
import {ForwardExams} from "../src/ForwardExams.sol";
import {WritFactory} from "../src/WritFactory.sol";
import {Terms} from "../src/interfaces/IExams.sol";
import {IFeed} from "../src/interfaces/IFeed.sol";
import {ForwardTerms} from "../src/interfaces/IForwardExams.sol";
import {GuardTerms} from "../src/interfaces/IGuard.sol";
import {IPool, IPoolFactory} from "../src/interfaces/IUniswapV3.sol";
import {IWritFactory} from "../src/interfaces/IWritFactory.sol";
import {TRADING} from "../src/libraries/CalendarLib.sol";
import {ForwardTermsLib} from "../src/libraries/ForwardTermsLib.sol";
import {GuardLib} from "../src/libraries/GuardLib.sol";
import {TwapLib} from "../src/libraries/TwapLib.sol";
import {ScriptVm} from "./ScriptVm.sol";

/// @notice Deploys a Desk with its Examiner and forward exams, and lists its symbols, as a JSON config says.
/// @dev The environment gives `DESK_FIRM` and, for a config other than robinhood.json,
/// `DESK_CONFIG`. Forge signs, so this never sees a key:
///
///   scripts/forge script solidity/script/Deploy.s.sol --rpc-url URL --account NAME --broadcast
///
/// A config that names a `writFactory` uses that one; otherwise a new one is deployed. Only a
/// Desk's owner can list, so the signer owns it first. A firm that is not the signer then has to
/// call `acceptOwnership`, and should do so before it sends any USDG.
///
/// Given `DESK_GRADER`, that address grades and no Examiner is deployed. Neither is locked in.
contract Deploy {
    using SafeCast for *;

    uint256 private constant FEED_DECIMALS = 8;
    // The calendar's span is the one that `vettorix desk deploy` gives it.
    uint256 private constant TRADING_DAYS_BACK = 255;
    uint256 private constant DAYS_AHEAD = 3 * 365;

    // forge-lint: disable-next-line(screaming-snake-case-const)
    ScriptVm private constant vm =
        ScriptVm(address(uint160(uint256(keccak256("hevm cheat code")))));

    /// @notice The config is for another chain.
    error WrongChain(uint256 configured, uint256 actual);
    /// @notice The config names an address that has no code on this chain.
    error NoCode(string key, address account);
    /// @notice The named factory has another USDG, Uniswap or stock code hash than the config.
    error FactoryDiffers(address factory);
    /// @notice The pool keeps too few observations for a vault's price guard to be safe. Anyone can
    /// call its `increaseObservationCardinalityNext`, which takes effect as it is traded.
    error ShortHistory(string symbol, uint256 observations);
    /// @notice A guard would misprice this stock, since it takes every answer to have 8 decimals.
    error WrongDecimals(string symbol, uint256 decimals);
    /// @notice calendar.json does not reach far enough from this day, counted from 1970-01-01.
    error CalendarTooShort(uint256 today);
    /// @notice Luck would pay at this fee. `vettorix desk deploy` asks, and can accept it.
    error FeeUnderBound(uint256 entryFeeBps, uint256 fairBps);
    /// @notice A zero firm would leave the Desk with the signer.
    error ZeroFirm();

    function run() external returns (Desk desk) {
        string memory path = vm.envOr("DESK_CONFIG", "solidity/script/robinhood.json");
        // As text, so that a mistyped address is an error and never passes for none.
        string memory named = vm.envOr("DESK_GRADER", "");
        address grader = bytes(named).length == 0 ? address(0) : Strings.parseAddress(named);
        // forge-lint: disable-next-line(unsafe-cheatcode)
        return deploy(vm.readFile(path), vm.envAddress("DESK_FIRM"), grader);
    }

    /// @param grader Zero for a new Examiner.
    function deploy(string memory config, address firm, address grader) public returns (Desk desk) {
        uint256 chainId = vm.parseJsonUint(config, ".chainId");
        require(chainId == block.chainid, WrongChain(chainId, block.chainid));
        require(firm != address(0), ZeroFirm());

        vm.startBroadcast();
        (, address signer,) = vm.readCallers();
        // An Examiner needs its Desk's address, so the signer grades until there is one.
        desk = new Desk(
            signer, grader == address(0) ? signer : grader, _terms(config), _factory(config)
        );
        if (grader == address(0)) desk.setGrader(_examiner(desk));
        // The first listing fixes them.
        desk.setGuardTerms(_guardTerms(config));
        ForwardTerms memory forwardTerms = _forwardTerms(config, desk.guardTerms());
        desk.setForwardExams(address(new ForwardExams(address(desk), forwardTerms)));
        string[] memory symbols = vm.parseJsonKeys(config, ".symbols");
        for (uint256 i; i < symbols.length; ++i) {
            _list(desk, config, symbols[i]);
        }
        if (firm != signer) desk.transferOwnership(firm);
        vm.stopBroadcast();
    }

    function _factory(string memory config) private returns (address) {
        address usdg = _contractAt(config, ".usdg");
        address uniswap = _contractAt(config, ".uniswapV3Factory");
        bytes32 codehash = vm.parseJsonBytes32(config, ".stockCodehash");
        if (!vm.keyExistsJson(config, ".writFactory")) {
            return address(new WritFactory(uniswap, usdg, codehash));
        }

        IWritFactory named = IWritFactory(_contractAt(config, ".writFactory"));
        bool same = named.usdg() == usdg && named.v3Factory() == uniswap
            && named.stockCodehash() == codehash;
        require(same, FactoryDiffers(address(named)));
        return address(named);
    }

    function _examiner(Desk desk) private returns (address) {
        // forge-lint: disable-next-line(unsafe-cheatcode)
        string memory calendar = vm.readFile("solidity/script/calendar.json");
        uint256 firstDay = vm.parseJsonUint(calendar, ".firstDay");
        bytes memory codes = vm.parseJsonBytes(calendar, ".codes");

        uint256 today = block.timestamp / 1 days;
        uint256 end = today + DAYS_AHEAD + 1;
        require(end <= firstDay + codes.length, CalendarTooShort(today));
        uint256 start = today;
        for (uint256 found; found < TRADING_DAYS_BACK;) {
            require(start > firstDay, CalendarTooShort(today));
            if (uint8(codes[--start - firstDay]) & TRADING != 0) ++found;
        }
        codes = Bytes.slice(codes, start - firstDay, end - firstDay);
        return address(new Examiner(address(desk), start.toUint16(), codes));
    }

    /// @dev The Desk checks the rest. A name cut short at 32 bytes is still too long for it.
    function _list(Desk desk, string memory config, string memory symbol) private {
        string memory key = string.concat(".symbols.", symbol);
        address feed = _contractAt(config, string.concat(key, ".feed"));
        uint256 decimals = IFeed(feed).decimals();
        require(decimals == FEED_DECIMALS, WrongDecimals(symbol, decimals));
        address token = _contractAt(config, string.concat(key, ".token"));
        uint24 fee = vm.parseJsonUint(config, string.concat(key, ".fee")).toUint24();
        // forge-lint: disable-next-line(unsafe-typecast)
        desk.setAllow(bytes32(bytes(symbol)), feed, token, fee, true);

        IPoolFactory pools = IPoolFactory(IWritFactory(desk.factory()).v3Factory());
        (,,, uint16 kept,,,) = IPool(pools.getPool(token, desk.usdg(), fee)).slot0();
        require(kept > TwapLib.WINDOW, ShortHistory(symbol, kept));
    }

    function _terms(string memory config) private pure returns (Terms memory terms) {
        terms.poolDays = _term(config, "poolDays").toUint8();
        terms.minReturnBps = vm.parseJsonInt(config, ".terms.minReturnBps").toInt32();
        terms.maxDrawdownBps = _term(config, "maxDrawdownBps").toUint16();
        terms.minTrades = _term(config, "minTrades").toUint8();
        terms.worstSessionBps = vm.parseJsonInt(config, ".terms.worstSessionBps").toInt32();
        terms.payeeBps = _term(config, "payeeBps").toUint16();
        terms.stake = _term(config, "stake").toUint96();
        terms.seats = _term(config, "seats").toUint8();
        terms.termSeconds = _term(config, "termSeconds").toUint32();
        terms.maxPerTrade = _term(config, "maxPerTrade").toUint96();
        terms.maxPerDay = _term(config, "maxPerDay").toUint96();
        terms.activeFrom = _term(config, "activeFrom").toUint8();
        terms.activeTo = _term(config, "activeTo").toUint8();
        terms.maxSlippageBps = _term(config, "maxSlippageBps").toUint16();
    }

    function _guardTerms(string memory config) private view returns (GuardTerms memory terms) {
        terms = GuardLib.defaults();
        terms.lossLimitBps = _termOr(config, "lossLimitBps", terms.lossLimitBps).toUint16();
        terms.feedBandBps = _termOr(config, "feedBandBps", terms.feedBandBps).toUint16();
        terms.graceSeconds = _termOr(config, "graceSeconds", terms.graceSeconds).toUint32();
    }

    function _forwardTerms(string memory config, GuardTerms memory guard)
        private
        view
        returns (ForwardTerms memory terms)
    {
        terms.sessions = _termOr(config, "sessions", 60).toUint8();
        terms.targetBps = _termOr(config, "targetBps", 800).toUint16();
        terms.floorBps = _termOr(config, "floorBps", 200).toUint16();
        terms.delaySeconds = _termOr(config, "delaySeconds", 60).toUint16();
        terms.accountSeconds = _termOr(config, "accountSeconds", 90 days).toUint32();
        uint256 fair = ForwardTermsLib.fairFeeBps(terms, guard);
        terms.entryFeeBps = _termOr(config, "entryFeeBps", fair).toUint16();
        require(terms.entryFeeBps >= fair, FeeUnderBound(terms.entryFeeBps, fair));
    }

    function _termOr(string memory config, string memory name, uint256 otherwise)
        private
        view
        returns (uint256)
    {
        return vm.keyExistsJson(config, string.concat(".terms.", name))
            ? _term(config, name)
            : otherwise;
    }

    function _term(string memory config, string memory name) private pure returns (uint256) {
        return vm.parseJsonUint(config, string.concat(".terms.", name));
    }

    function _contractAt(string memory config, string memory key)
        private
        view
        returns (address account)
    {
        account = vm.parseJsonAddress(config, key);
        require(account.code.length > 0, NoCode(key, account));
    }
}
