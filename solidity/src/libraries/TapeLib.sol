// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Session} from "../interfaces/IExaminer.sol";
import {IFeed} from "../interfaces/IFeed.sol";
import {FeedLib} from "./FeedLib.sol";
import {Tick, TickLib} from "./TickLib.sol";

/// @notice A symbol's feed, as sessions are cut from it in date order.
/// @param rank The symbol's place in the sorted universe, which breaks ties in time.
/// @param reached For each phase, the id of a round before the next session: at first its round 0.
struct Source {
    bytes32 symbol;
    uint256 rank;
    IFeed feed;
    uint256[] reached;
}

/// @notice One symbol's rounds in one session, from one phase, in id order.
/// @param count How many there are. `ticks` has room for more.
struct Tape {
    uint256 count;
    Tick[] ticks;
}

/// @notice Cuts a session's tapes from the feeds, puts their rounds in order, and hashes them.
/// @dev What is unchecked here only counts rounds.
library TapeLib {
    using FeedLib for IFeed;

    uint256 private constant MAX_SPREAD = 10;
    uint256 private constant LIVENESS_SECONDS = 25 hours;
    uint256 private constant FIRST_ROOM = 32;
    Tick private constant END = Tick.wrap(type(uint256).max);

    /// @notice Different symbols with their feeds, in order of rank.
    function sourcesOf(bytes32[] memory symbols, IFeed[] memory feeds)
        internal
        view
        returns (Source[] memory sources)
    {
        sources = new Source[](symbols.length);
        for (uint256 i; i < symbols.length; ++i) {
            uint256 rank = 0;
            for (uint256 j; j < symbols.length; ++j) {
                if (symbols[j] < symbols[i]) ++rank;
            }
            sources[rank] = sourceOf(symbols[i], rank, feeds[i], 0);
        }
    }

    /// @notice One symbol with its feed.
    /// @param known The id of a round before the next session, or 0. It only shortens the search.
    function sourceOf(bytes32 symbol, uint256 rank, IFeed feed, uint256 known)
        internal
        view
        returns (Source memory)
    {
        uint256[] memory reached = new uint256[](feed.phaseId());
        for (uint256 i; i < reached.length; ++i) {
            uint256 start = FeedLib.roundId(i + 1, 0);
            reached[i] = known - FeedLib.numberOf(known) == start ? known : start;
        }
        return Source({symbol: symbol, rank: rank, feed: feed, reached: reached});
    }

    /// @notice The last round that a source has reached, in the highest phase where it has any.
    function furthest(Source memory source) internal pure returns (uint256 id) {
        for (uint256 i; i < source.reached.length; ++i) {
            if (FeedLib.numberOf(source.reached[i]) > 0) id = source.reached[i];
        }
    }

    /// @notice The rounds of a session's tapes with data, in order of time, symbol and id.
    /// @param leastRounds How many a tape needs to be data: at least 1.
    function merge(Source[] memory sources, Session memory session, uint256 leastRounds)
        internal
        view
        returns (Tick[] memory ticks)
    {
        for (uint256 i; i < sources.length; ++i) {
            Tape memory tape = _cutTape(sources[i], session);
            if (tape.count < leastRounds || !_isSound(tape)) continue;
            uint256 last = tape.count - 1;
            tape.ticks[last] = tape.ticks[last].asLast();
            ticks = _interleave(ticks, tape);
        }
    }

    /// @notice The hash of each round of each session, as its symbol, id, answer and time.
    function tapeHash(Source[] memory sources, Tick[][] memory sessions)
        internal
        pure
        returns (bytes32)
    {
        uint256 count = 0;
        for (uint256 i; i < sessions.length; ++i) {
            count += sessions[i].length;
        }
        bytes memory words = new bytes(0x80 * count);
        uint256 offset = 0x20;
        for (uint256 i; i < sessions.length; ++i) {
            Tick[] memory ticks = sessions[i];
            for (uint256 n; n < ticks.length; ++n) {
                Tick tick = ticks[n];
                offset = _write(words, offset, sources[tick.rank()].symbol, tick);
            }
        }
        return keccak256(words);
    }

    /// @dev From the lowest phase that was alive for the session.
    function _cutTape(Source memory source, Session memory session)
        private
        view
        returns (Tape memory tape)
    {
        for (uint256 i; i < source.reached.length; ++i) {
            (uint256 id, int256 answer, uint256 time) = source.feed.find(source.reached[i], session);
            if (time != 0) {
                _push(tape, TickLib.pack(time, source.rank, id, answer));
                _readBack(tape, source, session.open);
                source.reached[i] = _readOn(tape, source, session.close);
                break;
            }
            source.reached[i] = id;
            if (_isAlive(source.feed, id, session)) break;
        }
    }

    /// @dev Puts earlier rounds ahead of a tape's only one, until one is before the open or the
    /// phase has no more.
    function _readBack(Tape memory tape, Source memory source, uint256 open) private view {
        (uint256 id, uint256 later) = (tape.ticks[0].id(), tape.ticks[0].updatedAt());
        unchecked {
            while (FeedLib.numberOf(--id) > 0) {
                (int256 answer, uint256 time) = source.feed.read(id);
                if (time == 0 || time > later) revert FeedLib.BrokenFeed(address(source.feed), id);
                if (time < open) break;
                _push(tape, TickLib.pack(later = time, source.rank, id, answer));
            }
            Tick[] memory ticks = tape.ticks;
            for ((uint256 i, uint256 j) = (0, tape.count - 1); i < j; (++i, --j)) {
                (ticks[i], ticks[j]) = (ticks[j], ticks[i]);
            }
        }
    }

    /// @dev Adds later rounds, until one is at or after the close or does not exist.
    function _readOn(Tape memory tape, Source memory source, uint256 close)
        private
        view
        returns (uint256 lastId)
    {
        Tick last = tape.ticks[tape.count - 1];
        uint256 earlier = last.updatedAt();
        unchecked {
            for (lastId = last.id();; ++lastId) {
                (int256 answer, uint256 time) = source.feed.read(lastId + 1);
                if (time == 0 || time >= close) break;
                if (time < earlier) revert FeedLib.BrokenFeed(address(source.feed), lastId + 1);
                _push(tape, TickLib.pack(earlier = time, source.rank, lastId + 1, answer));
            }
        }
    }

    function _push(Tape memory tape, Tick tick) private pure {
        (uint256 count, Tick[] memory ticks) = (tape.count, tape.ticks);
        unchecked {
            if (count == ticks.length) {
                ticks = new Tick[](2 * count + FIRST_ROOM);
                for (uint256 i; i < count; ++i) {
                    ticks[i] = tape.ticks[i];
                }
                tape.ticks = ticks;
            }
            ticks[count] = tick;
            tape.count = count + 1;
        }
    }

    /// @dev Whether `last`, a phase's last round before the close, is within 25 hours of it.
    function _isAlive(IFeed feed, uint256 last, Session memory session)
        private
        view
        returns (bool)
    {
        if (FeedLib.numberOf(last) == 0) return false;
        (, uint256 time) = feed.read(last);
        return time + LIVENESS_SECONDS >= session.close;
    }

    function _isSound(Tape memory tape) private pure returns (bool) {
        (uint256 count, Tick[] memory ticks) = (tape.count, tape.ticks);
        (uint256 low, uint256 high) = (type(uint256).max, 0);
        for (uint256 i; i < count; ++i) {
            uint256 answer = ticks[i].answer();
            if (answer < low) low = answer;
            if (answer > high) high = answer;
        }
        return low >= 1 && high <= MAX_SPREAD * low;
    }

    function _interleave(Tick[] memory ticks, Tape memory tape)
        private
        pure
        returns (Tick[] memory merged)
    {
        uint256 count = ticks.length + tape.count;
        merged = new Tick[](count);
        (uint256 i, uint256 j) = (0, 0);
        (Tick left, Tick right) = (ticks.length > 0 ? ticks[0] : END, tape.ticks[0]);
        unchecked {
            for (uint256 n; n < count; ++n) {
                if (Tick.unwrap(left) < Tick.unwrap(right)) {
                    merged[n] = left;
                    left = ++i < ticks.length ? ticks[i] : END;
                } else {
                    merged[n] = right;
                    right = ++j < tape.count ? tape.ticks[j] : END;
                }
            }
        }
    }

    /// @dev In place, since joining bytes would copy all the earlier rounds for each one.
    function _write(bytes memory words, uint256 offset, bytes32 symbol, Tick tick)
        private
        pure
        returns (uint256 next)
    {
        (uint256 id, uint256 answer, uint256 time) = (tick.id(), tick.answer(), tick.updatedAt());
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            let start := add(words, offset)
            mstore(start, symbol)
            mstore(add(start, 0x20), id)
            mstore(add(start, 0x40), answer)
            mstore(add(start, 0x60), time)
            next := add(offset, 0x80)
        }
    }
}
