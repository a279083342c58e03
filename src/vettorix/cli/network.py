"""`vettorix network`."""

from itertools import chain

import click
from attrs import asdict

from vettorix.chain.contracts.inspection import check_endpoints, check_network
from vettorix.cli.options import connect, json_option, network_options
from vettorix.cli.output import console, print_json
from vettorix.infra.text import printable


@click.group()
def network() -> None:
    """Check a network file against its chain."""


@network.command()
@network_options
@json_option
def check(network: str | None, rpc: tuple[str, ...], as_json: bool) -> None:
    """Check a network's id, contracts, feeds and pools against its chain. Nothing is sent."""
    screen, findings = console(stderr=as_json), []
    chosen, node = connect(network, rpc)
    for finding in chain(check_network(chosen, node), check_endpoints(node)):
        findings.append(finding)
        screen.print(printable(str(finding)), style=None if finding.ok else "red", soft_wrap=True)
    ok = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": ok, "findings": [asdict(finding) for finding in findings]})
    if not ok:
        raise SystemExit(1)
