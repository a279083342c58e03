// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @dev How many sessions are drawn for a replay exam.
uint256 constant SESSIONS_PER_EXAM = 3;

/// @notice What a Desk asks of a candidate, and what it offers to one who passes.
/// @dev Amounts are USDG units, 1,000,000 to a USDG. A basis point is a hundredth of a percent.
/// @param poolDays How many trading days an exam's three are drawn from.
/// @param worstSessionBps The lowest return allowed in any one session.
/// @param payeeBps The payee's share of a funded account's profit.
/// @param seats How many funded accounts can be active at once.
/// @param activeFrom The first UTC hour in which a vault trades.
/// @param activeTo The UTC hour at which it stops.
struct Terms {
    uint8 poolDays;
    int32 minReturnBps;
    uint16 maxDrawdownBps;
    uint8 minTrades;
    int32 worstSessionBps;
    uint16 payeeBps;
    uint96 stake;
    uint8 seats;
    uint32 termSeconds;
    uint96 maxPerTrade;
    uint96 maxPerDay;
    uint8 activeFrom;
    uint8 activeTo;
    uint16 maxSlippageBps;
}

/// @notice Where an exam stands. It only moves down this list, and `Failed` is an end.
enum Status {
    None,
    Committed,
    Drawn,
    Failed,
    Passed,
    Funded,
    Settled
}

/// @notice One sitting of the exam.
/// @param rearms How often the draw block was replaced because its hash had gone out of reach.
/// @param committedAt The commit's block time. Its UTC date fixes the pool of days.
/// @param drawBlock The block whose hash seeds the draw, on the clock of `blockNumber`.
/// @param agent The key that would trade the account.
/// @param payee Who would receive the share of its profit.
/// @param rulesHash Zero for a forward exam, and for no other.
/// @param seed Zero until the exam is drawn.
/// @param resultHash Zero until the exam is graded.
struct Exam {
    Status status;
    bool revealed;
    uint32 rearms;
    uint40 committedAt;
    address sender;
    uint64 drawBlock;
    address agent;
    address payee;
    bytes32 rulesHash;
    bytes32 seed;
    int256 scoreBps;
    bytes32 resultHash;
}

/// @notice Commits plus re-arms, by the role that an address had in them.
/// @dev A hint only: a new address evades it, and a stranger can inflate it.
struct Attempts {
    uint64 asSender;
    uint64 asAgent;
    uint64 asPayee;
}

/// @notice Locks a candidate's rules, draws the days they are tested on, and records the grade.
/// @dev The firm is the contract's `owner`; that role moves in two steps and cannot be renounced.
interface IExams {
    /// @notice Rules were locked, and `drawBlock` will seed their draw.
    /// @param id The exam's id.
    /// @param agent The only address that can trade the vault.
    /// @param payee Who is paid the account's share of profit.
    /// @param sender Who sent the commit.
    /// @param rulesHash The Keccak-256 of the rules' canonical JSON.
    /// @param drawBlock The block whose hash seeds the draw, as `blockNumber` counts.
    event Committed(
        uint256 indexed id,
        address indexed agent,
        address indexed payee,
        address sender,
        bytes32 rulesHash,
        uint256 drawBlock
    );

    /// @notice The bytes behind an exam's hash were published.
    /// @param id The exam's id.
    /// @param rules The committed bytes. The Desk does not check that they are rules.
    event Revealed(uint256 indexed id, bytes rules);

    /// @notice An exam got its seed.
    /// @param id The exam's id.
    /// @param drawBlock The block whose hash seeds the draw, as `blockNumber` counts.
    /// @param seed The hash of the draw block's hash and the exam's id.
    event Drawn(uint256 indexed id, uint256 drawBlock, bytes32 seed);

    /// @notice No one drew in time, so the exam has a new draw block and counts as one more attempt.
    /// @param id The exam's id.
    /// @param drawBlock The block whose hash seeds the draw, as `blockNumber` counts.
    /// @param rearms How often this exam has been re-armed.
    event Rearmed(uint256 indexed id, uint256 drawBlock, uint256 rearms);

    /// @notice An exam got its grade.
    /// @param id The exam's id.
    /// @param grader The grader's address.
    /// @param scoreBps The return over the three sessions, in basis points.
    /// @param passed Whether every term is met.
    /// @param resultHash The protocol's hash of the rules, seed, days, rounds and verdict.
    event Graded(
        uint256 indexed id, address indexed grader, int256 scoreBps, bool passed, bytes32 resultHash
    );

    /// @notice The grader was named or replaced.
    /// @param grader The grader's address.
    event GraderSet(address indexed grader);

    /// @notice The grader can never be replaced again.
    /// @param grader The grader's address.
    event GraderLocked(address indexed grader);

    /// @notice The Desk offers forward exams through this contract, for good.
    /// @param forwardExams An `IForwardExams`.
    event ForwardExamsSet(address indexed forwardExams);

    /// @notice The terms would not let exams be drawn, or vaults be opened and settled.
    error InvalidTerms();

    /// @notice The address is zero or one of the Desk's own contracts, so no one could use it.
    error InvalidAddress(address account);

    /// @notice A zero hash locks no rules.
    error ZeroRulesHash();

    /// @notice The exam's status does not allow this.
    error WrongStatus(uint256 id, Status status);

    /// @notice The rules are already public.
    error AlreadyRevealed(uint256 id);

    /// @notice The rules are longer than 1,024 bytes.
    error RulesTooLong(uint256 id, uint256 length);

    /// @notice These are not the bytes whose hash was committed.
    error RulesMismatch(uint256 id, bytes32 committed, bytes32 given);

    /// @notice The draw block has not passed yet.
    error DrawNotReady(uint256 id, uint256 drawBlock, uint256 currentBlock);

    /// @notice Seven days have passed since the commit. Commit again.
    error DrawExpired(uint256 id, uint256 deadline);

    /// @notice The draw block's hash is within reach but was not given. Try again with more gas.
    error HashUnavailable(uint256 id, uint256 drawBlock);

    /// @notice Only the grader can grade.
    error NotGrader(address caller);

    /// @notice The rules must be public before a grade, so that anyone can check it.
    error NotRevealed(uint256 id);

    /// @notice The grader is locked for good.
    error GraderIsLocked();

    /// @notice The Desk has its forward exams, and they can never be replaced.
    error ForwardExamsAreSet();

    /// @notice The address is not a `ForwardExams` that was deployed for this Desk.
    error ForeignForwardExams();

    /// @notice The grader is another Desk's Examiner, so locking it would end grading for good.
    error ForeignExaminer(address grader);

    /// @notice Locks rules by their hash. Anyone may, any number of times.
    /// @dev The draw block is the current one plus two. `agent` and `payee` may not be zero, the
    /// Desk, its USDG, its factory or its forward exams. The Desk cannot see the rules. Ones that
    /// are not canonical have no result, and nor have ones that name a symbol for as long as it is
    /// not listed.
    /// @param rulesHash The Keccak-256 of the rules' canonical JSON.
    /// @param agent The only address that can trade the vault.
    /// @param payee Who is paid the account's share of profit.
    /// @return id The exam's id. Ids count from 1.
    function commit(bytes32 rulesHash, address agent, address payee) external returns (uint256 id);

    /// @notice Publishes the bytes whose hash was committed. Anyone may, once, at any time.
    /// @param id The exam's id.
    /// @param rules The committed bytes, 1,024 at most.
    function reveal(uint256 id, bytes calldata rules) external;

    /// @notice Fixes the seed, once the draw block has passed. Anyone may, for seven days.
    /// @dev If the block's hash has gone out of reach, this re-arms instead: a new draw block, the
    /// same pool. Block numbers alone decide that, so no gas limit can cause it. A zero hash is
    /// never used. The sequencer could steer the hash, and so could anyone who knows all else that
    /// the draw block will hold, as on a chain with no other traffic.
    /// @param id The exam's id.
    function draw(uint256 id) external;

    /// @notice Records the result of a drawn and revealed exam. Only the grader may, once.
    /// @dev The Desk takes the grader's word. Anyone can recompute `resultHash` from the chain. A
    /// forward exam has nothing to reveal, and only `forwardExams` can grade it.
    /// @param id The exam's id.
    /// @param scoreBps The return over the three sessions, in basis points.
    /// @param passed Whether every term is met.
    /// @param resultHash The protocol's hash of the rules, seed, days, rounds and verdict.
    function grade(uint256 id, int256 scoreBps, bool passed, bytes32 resultHash) external;

    /// @notice Replaces the grader. Only the firm may, until the grader is locked.
    /// @param newGrader An Examiner of this Desk, or a key that is trusted to grade.
    function setGrader(address newGrader) external;

    /// @notice Makes the present grader final. Only the firm may.
    /// @dev It refuses a contract whose `desk()` is another.
    function lockGrader() external;

    /// @notice Names the contract that takes and grades forward exams. Only the firm may, once.
    /// @dev The Desk lets it spend or hold back the treasury, but nothing that is owed, and it has no
    /// say in a replay exam's grade or account. A candidate must check its code before paying a fee.
    /// @param newForwardExams A `ForwardExams` that was deployed for this Desk.
    function setForwardExams(address newForwardExams) external;

    /// @notice The terms, fixed at deployment.
    /// @return What a pass needs, and what an account gets.
    function terms() external view returns (Terms memory);

    /// @notice Who may grade.
    /// @return An Examiner, or a key.
    function grader() external view returns (address);

    /// @notice The contract that takes and grades this Desk's forward exams.
    /// @return An `IForwardExams`, or zero if the Desk offers no forward exam.
    function forwardExams() external view returns (address);

    /// @notice Whether the grader is final.
    /// @return True once the firm can no longer replace it.
    function graderLocked() external view returns (bool);

    /// @notice How many exams there are, which is also the newest id.
    /// @return 0 before the first commit.
    function examCount() external view returns (uint256);

    /// @notice An exam. An id that is not in use gives all zeros, so its status is `None`.
    /// @param id The exam's id.
    /// @return Its status, parties, seed and grade.
    function exams(uint256 id) external view returns (Exam memory);

    /// @notice An exam's revealed rules; empty until then.
    /// @param id The exam's id.
    /// @return The bytes as they were revealed.
    function rulesOf(uint256 id) external view returns (bytes memory);

    /// @notice How many attempts an address has had a part in.
    /// @param account Any address.
    /// @return Its commits plus re-arms as sender, as agent and as payee.
    function attemptsOf(address account) external view returns (Attempts memory);

    /// @notice The current block as draws count it, which is the number that nodes report.
    /// @dev On Arbitrum that is the L2 number, and not `block.number`.
    /// @return An exam can be drawn once this is past its draw block.
    function blockNumber() external view returns (uint256);
}
