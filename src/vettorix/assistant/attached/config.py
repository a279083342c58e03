"""The operator's file of servers, in the usual `mcpServers` form."""

import os
import re
from typing import Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from vettorix.errors import FileError
from vettorix.infra.environment import unquote
from vettorix.infra.http import require_url
from vettorix.infra.json_input import load_json

_MAX_BYTES: Final = 64 * 1024


def _expand(text: str) -> str:
    def look_up(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ValueError(f"the variable {match[1]} is not set")
        return unquote(os.environ[match[1]])

    return re.sub(r"\$\{(\w+)}", look_up, text)


_Expanded = Annotated[str, AfterValidator(_expand)]


class Server(BaseModel):
    """A command to run, or a URL to reach. `${NAME}` in a value is that environment variable."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["stdio", "http", "streamable-http"] | None = None
    command: _Expanded | None = None
    args: list[_Expanded] = Field([], repr=False)
    env: dict[str, _Expanded] = Field({}, repr=False)
    cwd: _Expanded | None = None
    url: _Expanded | None = Field(None, repr=False)
    headers: dict[str, _Expanded] = Field({}, repr=False)
    reads: list[str] = []
    """The tools that the operator holds to be reads. The server's own hints count for nothing."""

    @property
    def secrets(self) -> list[str]:
        """What it is given, and might repeat."""
        url = require_url(self.url, "url") if self.url else None
        in_url = [*url.params.values(), *url.path.split("/"), url.password] if url else []
        return [*self.env.values(), *self.headers.values(), *in_url]

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        if self.url:
            require_url(self.url, "url")
        return self


class _File(BaseModel):
    servers: dict[Annotated[str, Field(pattern="^[A-Za-z0-9-]{1,20}$")], Server] = Field(
        alias="mcpServers", max_length=20
    )


def read_servers(path: str | os.PathLike[str]) -> dict[str, Server]:
    """Read the file. No value is echoed in an error, since many are keys."""
    source = os.fspath(path)
    document: Any = load_json(path, _MAX_BYTES)
    if not isinstance(document, dict):
        raise FileError(source, "it must be an object with mcpServers.")
    try:
        return _File.model_validate(document).servers
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:5]
        )
        raise FileError(source, "; ".join(faults).rstrip(".") + ".") from None
