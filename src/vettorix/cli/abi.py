"""`vettorix abi`."""

import click

from vettorix.chain.abi_files import abi_files
from vettorix.cli.options import json_option
from vettorix.cli.output import show
from vettorix.infra.environment import to_path
from vettorix.infra.generated import write_generated


@click.command()
@click.option("--out", metavar="FOLDER", default="abi", show_default=True, help="Where to write.")
@json_option
def abi(out: str, as_json: bool) -> None:
    """Write the contracts' ABIs and enums, as JSON and as TypeScript constants for viem.

    It needs no node and no key. It replaces only files that it wrote and that no one has edited.
    """
    folder, files = to_path(out), abi_files()
    write_generated(folder, files)
    show(
        as_json,
        {"folder": str(folder), "files": list(files)},
        *(f"Wrote {folder / name}" for name in files),
    )
