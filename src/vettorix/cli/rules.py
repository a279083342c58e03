"""`vettorix hash` and `vettorix schema`."""

import click

from vettorix.cli.options import read_rules
from vettorix.cli.output import print_json
from vettorix.protocol import Rules
from vettorix.protocol.hashing import to_hex


@click.command("hash")
@click.argument("rules")
def hash_rules(rules: str) -> None:
    """Print the hash that locks a set of rules on chain.

    RULES is a JSON file, or - for standard input.
    """
    click.echo(to_hex(read_rules(rules).hash))


@click.command()
def schema() -> None:
    """Print the JSON Schema of a rules file."""
    print_json(Rules.json_schema())
