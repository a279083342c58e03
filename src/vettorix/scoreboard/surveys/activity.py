"""A snapshot of how busy the chain is, and the difference between two."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from vettorix.errors import FileError, InputError
from vettorix.infra.json_input import load_json
from vettorix.infra.text import shorten
from vettorix.market.providers.blockscout import Blockscout
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.scoreboard.index import rows
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.index.scope import RosterStock
from vettorix.scoreboard.surveys.census import Census
from vettorix.scoreboard.surveys.sample import Sample, Sampling

BLOCKS_PER_DAY: Final = 864_000
DENSITY_BLOCKS: Final = 500
TRANSACTION_BLOCKS: Final = 100
COLLAPSE_PCT: Final = -70

_MAX_BYTES: Final = 1 << 20
_WINDOW_THRESHOLDS: Final = (3, 5, 8, 10, 12)
# Each measure, and whether its collapse says that the activity was only there while gas was free.
_MEASURES: Final = {
    "stockTokenMovements.estimatedPerDay": False,
    "chainTransactions.estimatedPerDay": False,
    "agentLikeAddresses.distinctParticipants": False,
    "agentLikeAddresses.sustainedNonPool": True,
    "holderBase.holderPositions": True,
    "holderBase.pricedValueUsd": False,
    "holderBase.venueInfraValueUsd": False,
    "holderBase.customerValueUsd": True,
}


def take_snapshot(
    source: BulkReader,
    roster: Mapping[str, RosterStock],
    sampling: Sampling,
    explorer: Blockscout | None = None,
    depth: int = 200,
) -> tuple[dict[str, Any], list[str]]:
    """Measure the chain's activity at its latest block.

    Args:
        source: The chain.
        roster: The stock tokens, by address.
        sampling: Which blocks to sample for active addresses.
        explorer: With one, each token's largest holders are counted too.
        depth: How many holders of each token.

    Returns:
        The snapshot as plain data, and the reasons, if any, that its holders are incomplete. Its
        keys are those of the baseline that Assay published, so `diff` can compare the two.
    """
    snapshot = _measure_activity(source, sorted(roster), sampling)
    if explorer is None:
        return snapshot, []
    with tempfile.TemporaryDirectory() as folder:
        census = Census(Path(folder, "top.sqlite"), source, roster, depth=depth).run(explorer)
    return snapshot | {"holderBase": _holder_base(census)}, census["gaps"]


def _measure_activity(
    source: BulkReader, tokens: Sequence[str], sampling: Sampling
) -> dict[str, Any]:
    head = source.node.block()
    sample = Sample.take(source, tokens, sampling, head.number)
    dense, busy = (min(each, head.number) for each in (DENSITY_BLOCKS, TRANSACTION_BLOCKS))
    logs = source.all_logs(tokens, [rows.TRANSFER], head.number - dense + 1, head.number)
    movements = sum(1 for _ in logs)
    blocks = source.blocks(range(head.number - busy + 1, head.number + 1))
    transactions = sum(len(each["transactions"]) for each in blocks)
    shown_in = [len(sample.blocks[each.address]) for each in sample.traders]
    return {
        "headBlock": head.number,
        "headTime": head.timestamp,
        "method": {
            "chainId": source.node.chain_id,
            "roster": to_hex(keccak256(" ".join(sorted(tokens)).encode())),
            "densitySpanBlocks": dense,
            "chainTxBlocks": busy,
            "agentWindows": sampling.windows,
            "agentWindowSpanBlocks": sampling.window_blocks,
            "agentLookbackBlocks": sampling.lookback_blocks,
            "sustainedMinWindows": sampling.needed,
            "blocksPerDay": BLOCKS_PER_DAY,
        },
        "stockTokenMovements": {
            "sampledEventsInSpan": movements,
            "estimatedPerDay": movements * BLOCKS_PER_DAY // dense,
        },
        "chainTransactions": {
            "sampledTx": transactions,
            "estimatedPerDay": transactions * BLOCKS_PER_DAY // busy,
        },
        "agentLikeAddresses": {
            "sampledEvents": sample.movements,
            "distinctParticipants": len(sample.blocks),
            "sustainedRaw": len(sample.sustained),
            "venuePoolsExcluded": len(sample.sustained) - len(sample.traders),
            "sustainedNonPool": len(sample.traders),
            "ladderByMinWindows": {
                str(least): sum(count >= least for count in shown_in)
                for least in _WINDOW_THRESHOLDS
                if sampling.needed <= least <= sampling.windows
            },
        },
    }


def _holder_base(census: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a census into a part of a snapshot. An incomplete one gives no figures."""
    base = {"mode": "index", "topKPerToken": census["depth"], "complete": census["complete"]}
    if not (totals := census["totals"]):
        return base
    return base | {
        "holderPositions": totals["countedPositions"],
        "pricedValueUsd": totals["valueUsd"],
        "venueInfraValueUsd": totals["venues"]["valueUsd"],
        "customerValueUsd": totals["customers"]["valueUsd"],
    }


def measures(snapshot: Mapping[str, Any]) -> dict[str, float | None]:
    """Return the headline figures of a `snapshot` by their dotted keys. None is one it lacks."""
    return {name: _measure(snapshot, name) for name in _MEASURES}


def read_snapshot(path: str) -> dict[str, Any]:
    """Read a snapshot's file, ours or Assay's, or raise `FileError`."""
    document = load_json(path, _MAX_BYTES)
    if not (isinstance(document, dict) and _part(document, "method")):
        raise FileError(
            path,
            "it is not a snapshot: it does not say how it was sampled. "
            "Make one with `vettorix scoreboard survey snapshot`.",
        )
    for name in ("headBlock", *_MEASURES):
        value = _measure(document, name)
        if value is not None and not (type(value) in (int, float) and 0 <= value < 2**64):
            raise FileError(path, f"its {name} is not a count or an amount.")
    return document


def diff(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Return each measure's change in percent, from the snapshot `before` to the one `after`.

    `incomplete` names the sides whose holders were not all read, and so are not compared. Raises
    `InputError` if the two were sampled differently.
    """
    has_holders = all(_part(each, "holderBase") for each in (before, after))
    old, new = (_sampling(each, has_holders) for each in (before, after))
    if unlike := sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key)):
        raise InputError(
            "These snapshots were sampled differently, so a change would mean nothing: "
            + "; ".join(
                f"{shorten(key)} was {_shown(old.get(key))} and is {_shown(new.get(key))}"
                for key in unlike
            )
            + ". Take both with the same options."
        )
    sides = {"before": before, "after": after}
    incomplete = [
        side for side, each in sides.items() if _part(each, "holderBase").get("complete") is False
    ]
    sides |= {side: {**sides[side], "holderBase": {}} for side in incomplete}
    changes = {}
    for name in _MEASURES:
        start, end = (_measure(each, name) for each in sides.values())
        pct = (end - start) / start * 100 if start and end is not None else math.nan
        rounded = round(pct, 2) if math.isfinite(pct) else None
        changes[name] = {"before": start, "after": end, "changePct": rounded}
    return {
        "blocks": [before.get("headBlock"), after.get("headBlock")],
        "incomplete": incomplete,
        "changes": changes,
        "collapsed": [
            name
            for name, is_signal in _MEASURES.items()
            if is_signal and (changes[name]["changePct"] or 0) < COLLAPSE_PCT
        ],
    }


def _sampling(snapshot: Mapping[str, Any], with_holders: bool) -> dict[str, Any]:
    holders = _part(snapshot, "holderBase") if with_holders else {}
    return _part(snapshot, "method") | {key: holders.get(key) for key in ("mode", "topKPerToken")}


def _measure(snapshot: Mapping[str, Any], name: str) -> Any:
    section, _, key = name.rpartition(".")
    return (_part(snapshot, section) if section else snapshot).get(key)


def _part(snapshot: Mapping[str, Any], section: str) -> dict[str, Any]:
    part = snapshot.get(section)
    return part if isinstance(part, dict) else {}


def _shown(value: object) -> str:
    return "not stated" if value is None else shorten(str(value))
