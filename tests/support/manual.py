"""The code that the manual shows, so that tests run that very text."""

import re

from tests.support.paths import ROOT


def fenced(page, language):
    """The text of each block in one language on a page of docs/."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
