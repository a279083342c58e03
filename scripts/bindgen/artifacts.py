"""Reading what forge compiled: ABIs, bytecode, and the names and NatSpec in the syntax tree."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

ROOT = Path(__file__).resolve().parents[2]

Json: TypeAlias = dict[str, Any]


class Artifacts:
    """Foundry's output folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def contract(self, name: str) -> Json:
        """A contract's artifact."""
        (path,) = self._folder.glob(f"*.sol/{name}.json")
        artifact = self._load(path)
        (node,) = (node for node in artifact["ast"]["nodes"] if node.get("name") == name)
        if node["contractKind"] == "contract" and artifact["bytecode"]["object"] in ("", "0x"):
            raise SystemExit(f"{name} has no bytecode: the build is spoilt. Delete build/.")
        # Forge's parsed copy of the metadata leaves out the NatSpec of events and errors.
        output = json.loads(artifact["rawMetadata"])["output"]
        docs = {"userdoc": output["userdoc"], "devdoc": output["devdoc"]}
        return artifact | docs | {"notice": _tags(node).get("notice", "")}

    def declaration(self, contract: Json, name: str) -> tuple[list[str], dict[str, str]]:
        """The members and NatSpec of a struct or enum that a contract uses."""
        for source in contract["metadata"]["sources"]:
            for node in _declarations(self.syntax_tree(source)):
                if node["canonicalName"] == name:
                    return [member["name"] for member in node["members"]], _tags(node)
        raise SystemExit(f"The declaration of {name} is not among the artifacts.")

    def syntax_tree(self, source: str) -> Json:
        """A source file's syntax tree, which each of its artifacts holds."""
        trees = (
            self._load(path)["ast"] for path in (self._folder / Path(source).name).glob("*.json")
        )
        return next(trees, {"nodeType": "SourceUnit"})

    @staticmethod
    def _load(path: Path) -> Json:
        artifact: Json = json.loads(path.read_text("utf-8"))
        return artifact


def notice(contract: Json, section: str, signature: str) -> str:
    """The `@notice` of one of a contract's `methods`, `events` or `errors`."""
    entry = contract["userdoc"].get(section, {}).get(signature, {})
    return " ".join((entry[0] if isinstance(entry, list) else entry).get("notice", "").split())


def parameter_docs(contract: Json, signature: str) -> dict[str, str]:
    """The `@param` of each parameter of one of a contract's methods."""
    params = contract["devdoc"].get("methods", {}).get(signature, {}).get("params", {})
    return {name: " ".join(text.split()) for name, text in params.items()}


def _declarations(node: Json) -> Iterator[Json]:
    if node["nodeType"] in ("StructDefinition", "EnumDefinition"):
        yield node
    for child in node.get("nodes", []):
        yield from _declarations(child)


def _tags(node: Json) -> dict[str, str]:
    """NatSpec by tag; a `@param` goes under its parameter's name."""
    text = " ".join((node.get("documentation") or {}).get("text", "").split())
    found = re.findall(r"@(?:param )?(\w+) (.*?)(?= @\w|$)", text)
    return dict(found)
