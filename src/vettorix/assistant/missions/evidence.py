"""The ledger: every call that was made, numbered, with what came of it."""

import json
import re
from collections.abc import Iterable
from typing import Final

from attrs import frozen

from vettorix.assistant.grounding.support import FactChecker
from vettorix.assistant.registry.tool import Arguments

MAX_RESULT: Final = 1_800
SIMULATED_PREFIX: Final = '{"simulated":true'
"""How a result on made-up prices begins."""


@frozen
class Evidence:
    """One call. The arguments are the model's words, and only a result that is `ok` counts."""

    id: str
    tool: str
    arguments: Arguments
    ok: bool
    result: str

    @property
    def call(self) -> str:
        """What was asked."""
        return format_call(self.tool, self.arguments)


def format_call(tool: str, arguments: Arguments) -> str:
    """The one spelling of a call. It is ASCII, so no character can hide from an approver."""
    return f"{tool} {json.dumps(arguments, sort_keys=True)}"


def truncate_result(result: str) -> str:
    """Shorten a result between words, since half of a number or a link is another one."""
    if len(result) <= MAX_RESULT:
        return result
    whole = re.match(r'.*[\s"]', result[: MAX_RESULT - len(" [cut]")], re.DOTALL)
    return f"{whole[0] if whole else ''} [cut]"


def fact_checker_for(request: str, ledger: Iterable[Evidence]) -> FactChecker:
    """What a ledger lets a model say."""
    support = FactChecker(request)
    for each in ledger:
        support.sent(json.dumps(each.arguments, ensure_ascii=False))
        if each.ok:
            support.returned(f"{each.id} {each.result}")
    return support
