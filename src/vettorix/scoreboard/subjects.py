"""Who is scored: the Desk's funded accounts and the registry's agents, rebuilt from raw events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Final, TypeAlias

from attrs import Factory, define, evolve, frozen

from vettorix.chain import Attempts
from vettorix.chain.abi.codec import decode
from vettorix.chain.bindings import desk, vault
from vettorix.erc8056 import MultiplierHistory, Update
from vettorix.infra.formats import format_count, format_usdg
from vettorix.infra.serialization import BigInt
from vettorix.scoreboard.index.registry import read_change
from vettorix.scoreboard.index.rows import EventRow
from vettorix.scoreboard.index.view import IndexView

LogPosition: TypeAlias = tuple[int, int]
"""A block, and a log's index in it."""

NEVER: Final[LogPosition] = (2**63, 0)


@define
class Tenure:
    """The time for which a wallet's results count as a subject's, from `start` to before `end`."""

    wallet: str
    payer: str
    """The key whose gas counts against it."""
    start: LogPosition
    end: LogPosition = NEVER
    expiry: int | None = None
    """In Unix seconds, when an account's record ends at the latest."""


@frozen
class ExamRecord:
    """The exam behind an account. What the index did not see is None."""

    score_bps: int | None
    attempts: Attempts | None
    """How many exams its sender, agent and payee had each sat when it was funded."""
    kind: str | None
    """"forward", whose score is net of the pools' fees, or "replay", which charges none."""


@frozen
class PayoutTotals:
    """What a forward account's payouts have shared, apart from its settlement, in USDG units."""

    count: int = 0
    profit: BigInt = 0
    payee_share: BigInt = 0

    def __str__(self) -> str:
        shared = f"{format_usdg(self.profit)} in {format_count(self.count, 'payout')}"
        return f"{shared}, of which {format_usdg(self.payee_share)} to the payee"


@define
class Subject:
    """Someone who is scored: a funded account, or an agent in the ERC-8004 registry."""

    kind: str
    """"account" or "agent"."""
    number: int
    """The account's exam id, or the agent's id."""
    since: int
    """The block of its funding or registration."""
    status: str
    """An account is active, expired, quashed or settled; an agent, bound or unbound."""
    tenures: list[Tenure] = Factory(list)
    owner: str | None = None
    """An agent's owner, or an account's payee."""
    uri: str | None = None
    exam: ExamRecord | None = None
    settled: desk.Settled | None = None
    """Its balance and share include the proceeds of stock that was sold later."""
    payouts: PayoutTotals | None = None
    """None unless it is the account of a forward exam."""
    orders: list[tuple[EventRow, vault.Filed | vault.Refused]] = Factory(list)
    desk_sales: set[EventRow] = Factory(set)
    """The orders that the Desk gave in the agent's place, at night or to close the account."""
    shared: tuple[LogPosition, str] | None = None
    """When it first shared a wallet, and with whom."""

    @property
    def key(self) -> str:
        """Its name in commands and paths, such as `account-1` or `agent-0`."""
        return f"{self.kind}-{self.number}"

    @property
    def explained(self) -> list[tuple[EventRow, vault.Filed | vault.Refused]]:
        """The orders for which its own agent gave a reason."""
        return [(e, order) for e, order in self.orders if order.reason and e not in self.desk_sales]


class IndexedSubjects:
    """Every subject in an index, whatever became of it, and each stock's multiplier history."""

    def __init__(self, view: IndexView) -> None:
        self._now = view.at.time
        self._accounts: dict[int, Subject] = {}
        self._vaults: dict[str, Subject] = {}
        self._traders: dict[str, str] = {}
        self._agents: dict[int, Subject] = {}
        self._commits: dict[int, desk.Committed] = {}
        self._grades: dict[int, int] = {}
        self._attempts = Counter[tuple[int, str]]()
        self.first_owners: dict[int, str] = {}
        """Who registered each agent."""
        updates = defaultdict(list)
        for event in view.events():
            if event.address == view.scope.desk:
                self._on_desk(event)
            elif event.address == view.scope.registry:
                self._on_registry(event)
            elif event.address in view.scope.roster:
                old, new, at = decode(["uint256"] * 3, event.data)
                updates[event.address].append(Update(old, new, at, event.block, event.log_index))
            elif account := self._vaults.get(event.address):
                self._on_vault(account, event)
        _mark_shared(self._agents.values())
        self.subjects = [*self._accounts.values(), *self._agents.values()]
        self.multipliers = {token: MultiplierHistory(updates[token]) for token in view.scope.roster}
        self.exams = len(self._commits)

    def _on_desk(self, raw: EventRow) -> None:
        match event := desk.DeskContract.decode_log(raw.to_log()):
            case desk.Committed() | desk.Rearmed():
                if isinstance(event, desk.Committed):
                    self._commits[event.id] = event
                self._attempts.update(self._roles(event.id))
            case desk.Graded():
                self._grades[event.id] = event.score_bps
            case desk.Funded():
                self._accounts[event.id] = self._vaults[event.vault.lower()] = self._open(
                    event, raw
                )
            case desk.Quashed() if event.id in self._accounts:
                account = self._accounts[event.id]
                account.status, account.tenures[0].end = "quashed", (raw.block, raw.log_index)
            case desk.PaidOut() if event.id in self._accounts:
                account = self._accounts[event.id]
                past = account.payouts or PayoutTotals()
                account.payouts = PayoutTotals(
                    past.count + 1, past.profit + event.profit, past.payee_share + event.share
                )
            case desk.Settled() if event.id in self._accounts:
                account = self._accounts[event.id]
                account.status, account.settled = "settled", event
            case desk.Resettled() if event.id in self._accounts:
                account = self._accounts[event.id]
                account.settled = account.settled and evolve(
                    account.settled, balance=event.balance, share=event.share
                )

    def _on_vault(self, account: Subject, raw: EventRow) -> None:
        match event := vault.WritVaultContract.decode_log(raw.to_log()):
            case vault.AgentSet():
                self._traders[raw.address] = event.agent.lower()
            case vault.Filed() | vault.Refused():
                account.orders.append((raw, event))
                agent = account.tenures[0].payer
                if self._traders.get(raw.address, agent) != agent:
                    account.desk_sales.add(raw)

    def _roles(self, exam_id: int) -> list[tuple[int, str]]:
        commit = self._commits.get(exam_id)
        return [*enumerate((commit.sender, commit.agent, commit.payee))] if commit else []

    def _open(self, funded: desk.Funded, raw: EventRow) -> Subject:
        start, commit = (raw.block, raw.log_index), self._commits.get(funded.id)
        counts = [self._attempts[role] for role in self._roles(funded.id)]
        attempts = Attempts(*counts) if counts else None
        # A forward exam has no rules, and the Desk takes no commit with a hash of zero.
        kind = None if commit is None else "replay" if any(commit.rules_hash) else "forward"
        return Subject(
            "account",
            funded.id,
            raw.block,
            "active" if self._now < funded.expiry else "expired",
            [Tenure(funded.vault.lower(), funded.agent.lower(), start, expiry=funded.expiry)],
            owner=commit.payee.lower() if commit else None,
            exam=ExamRecord(self._grades.get(funded.id), attempts, kind),
            payouts=PayoutTotals() if kind == "forward" else None,
        )

    def _on_registry(self, raw: EventRow) -> None:
        if (change := read_change(raw)) is None:
            return
        if change.is_new:
            self._agents[change.agent_id] = Subject("agent", change.agent_id, raw.block, "unbound")
            self.first_owners[change.agent_id] = str(change.owner)
        if agent := self._agents.get(change.agent_id):
            agent.owner = change.owner or agent.owner
            agent.uri = agent.uri if change.uri is None else change.uri
            if change.wallet is not None:
                _rebind(agent, change.wallet, (raw.block, raw.log_index))


def _rebind(agent: Subject, wallet: str, place: LogPosition) -> None:
    if agent.status == "bound":
        if agent.tenures[-1].wallet == wallet:
            return
        agent.tenures[-1].end = place
    agent.status = "bound" if wallet else "unbound"
    if wallet:
        agent.tenures.append(Tenure(wallet, wallet, place))


def _mark_shared(agents: Iterable[Subject]) -> None:
    """Two identities on one wallet at once would both take the credit for it."""
    held = [(tenure, agent) for agent in agents for tenure in agent.tenures]
    latest: dict[str, tuple[LogPosition, Subject]] = {}
    for tenure, agent in sorted(held, key=lambda pair: pair[0].start):
        end, other = latest.get(tenure.wallet, (tenure.start, agent))
        if tenure.start < end:
            agent.shared = agent.shared or (tenure.start, other.key)
            other.shared = other.shared or (tenure.start, agent.key)
        if tenure.end > end:
            latest[tenure.wallet] = tenure.end, agent
