// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The part of a Chainlink proxy that an exam reads.
/// @dev A round's id is `(phase << 64) | number`, both counted from 1. Only `updatedAt == 0` says
/// that a round does not exist; a revert is a failure to read.
interface IFeed {
    /// @notice The newest phase. Each new aggregator starts one.
    /// @return Counted from 1.
    function phaseId() external view returns (uint16);

    /// @notice How many decimals its answers have.
    /// @return 8 for a stock's feed.
    function decimals() external view returns (uint8);

    /// @notice A past round.
    /// @param id The phase in the top 16 bits, and the round's number in the low 64.
    /// @return roundId The phase in the top 16 bits, and the round's number in the low 64.
    /// @return answer The price, with the feed's decimals.
    /// @return startedAt When the round began, in Unix seconds.
    /// @return updatedAt When it was published, in Unix seconds; 0 if it does not exist.
    /// @return answeredInRound No longer meaningful.
    function getRoundData(uint80 id)
        external
        view
        returns (
            uint80 roundId,
            int256 answer,
            uint256 startedAt,
            uint256 updatedAt,
            uint80 answeredInRound
        );

    /// @notice The newest round.
    /// @return roundId The phase in the top 16 bits, and the round's number in the low 64.
    /// @return answer The price, with the feed's decimals.
    /// @return startedAt When the round began, in Unix seconds.
    /// @return updatedAt When it was published, in Unix seconds; 0 if it does not exist.
    /// @return answeredInRound No longer meaningful.
    function latestRoundData()
        external
        view
        returns (
            uint80 roundId,
            int256 answer,
            uint256 startedAt,
            uint256 updatedAt,
            uint80 answeredInRound
        );
}
