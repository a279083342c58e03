// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Desk} from "../src/Desk.sol";
import {WritFactory} from "../src/WritFactory.sol";
import {IPool, IPoolFactory} from "../src/interfaces/IUniswapV3.sol";
import {IWritFactory} from "../src/interfaces/IWritFactory.sol";
import {Terms} from "../src/libraries/TermsLib.sol";
import {TwapLib} from "../src/libraries/TwapLib.sol";
import {ScriptVm} from "./ScriptVm.sol";

/// @notice Deploys a Desk and lists its symbols, as a JSON config says.
/// @dev The environment gives `DESK_FIRM`, `DESK_GRADER` and, for a config other than
/// robinhood.json, `DESK_CONFIG`. Forge signs, so this never sees a key:
///
///   scripts/forge script solidity/script/Deploy.s.sol --rpc-url URL --account NAME --broadcast
///
/// A config that names a `writFactory` uses that one; otherwise a new one is deployed. Only a
/// Desk's owner can list, so the signer owns it first. A firm that is not the signer then has to
/// call `acceptOwnership`, and should do so before it sends any USDG.
///
/// It deploys no Examiner, whose calendar comes from Python, so grades are the word of
/// `DESK_GRADER` until the firm runs `vettorix desk set-grader examiner` and `desk lock-grader`.
contract Deploy {
    using SafeCast for *;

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
    /// @notice A zero firm would leave the Desk with the signer.
    error ZeroFirm();

    function run() external returns (Desk desk) {
        string memory path = vm.envOr("DESK_CONFIG", "solidity/script/robinhood.json");
        // forge-lint: disable-next-line(unsafe-cheatcode)
        return deploy(vm.readFile(path), vm.envAddress("DESK_FIRM"), vm.envAddress("DESK_GRADER"));
    }

    function deploy(string memory config, address firm, address grader) public returns (Desk desk) {
        uint256 chainId = vm.parseJsonUint(config, ".chainId");
        require(chainId == block.chainid, WrongChain(chainId, block.chainid));
        require(firm != address(0), ZeroFirm());

        vm.startBroadcast();
        (, address signer,) = vm.readCallers();
        desk = new Desk(signer, grader, _terms(config), _factory(config));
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

    /// @dev The Desk checks the rest. A name cut short at 32 bytes is still too long for it.
    function _list(Desk desk, string memory config, string memory symbol) private {
        string memory key = string.concat(".symbols.", symbol);
        address feed = _contractAt(config, string.concat(key, ".feed"));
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
