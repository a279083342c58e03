"""What the deployed contracts were compiled from, for verifying their source."""

import json
from collections.abc import Sequence

from scripts.bindgen.artifacts import Artifacts


def render_sources(names: Sequence[str], artifacts: Artifacts) -> str:
    """The compiler, its settings, and each source file's hash. The files' text is not copied."""
    contracts: list[str] = []
    sources: dict[str, str] = {}
    for name in names:
        metadata = json.loads(artifacts.contract(name)["rawMetadata"])
        contracts += map(":".join, metadata["settings"].pop("compilationTarget").items())
        sources |= {path: each["keccak256"] for path, each in metadata["sources"].items()}
    # Forge finds a remapping for every package in node_modules, whether or not it is imported.
    remappings = [
        each
        for each in metadata["settings"]["remappings"]
        if any(path.startswith(each.partition("=")[2]) for path in sources)
    ]
    document = {
        "compiler": metadata["compiler"]["version"],
        "settings": metadata["settings"] | {"remappings": remappings},
        "contracts": contracts,
        "sources": sources,
    }
    return json.dumps(document, indent=2, sort_keys=True) + "\n"
