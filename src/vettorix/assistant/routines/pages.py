"""Reading a page or a commit feed, from the hosts that the operator allows."""

import hashlib
import re
import time
from collections.abc import Iterable
from typing import Final

import httpx
from attrs import frozen
from lxml import etree

from vettorix.assistant.routines.changes import strip_times
from vettorix.errors import InputError, VettorixError
from vettorix.infra.http import HttpResponse, cause_of, fetch, make_client, require_url
from vettorix.infra.text import quote

MAX_PAGE_BYTES: Final = 2 << 20
MAX_URL: Final = 500
PAGE_SECONDS: Final = 20
MAX_REDIRECTS: Final = 5

_ATOM: Final = "{http://www.w3.org/2005/Atom}"
_REPOSITORY: Final = re.compile(r"(?:(?:https://)?github\.com/)?([\w-]+/[\w.-]+?)(?:\.git)?/?")
_HIDDEN_TAGS: Final = frozenset(("head", "script", "style", "template", "noscript", "svg", "time"))
_HIDING_STYLE: Final = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@frozen
class PageSnapshot:
    """What a page or a feed shows now."""

    mark: str
    """A hash that changes when its content does."""
    news: str
    """What to report if the hash has changed."""


def source_url(source: str) -> str:
    """Return the URL to read for a source. GitHub's `owner/name` gives its feed of commits."""
    if len(source) > MAX_URL:
        raise InputError(f"The address to track is over the limit of {MAX_URL} characters.")
    if repository := _REPOSITORY.fullmatch(source.strip()):
        return f"https://github.com/{repository[1]}/commits.atom"
    return str(require_url(source, "A page to track").copy_with(fragment=None))


class PageReader:
    """Reads pages from `hosts` alone: exact names, with a port unless it is the scheme's own."""

    def __init__(self, hosts: Iterable[str]) -> None:
        self._hosts = frozenset(map(_read_host, hosts))

    def read(self, url: str) -> PageSnapshot:
        """Take a snapshot of a feed's newest entry, or of a page's visible text."""
        answer = self._fetch(httpx.URL(url))
        kind = answer.headers.get("Content-Type", "text/html").lower()
        if "html" in kind:
            text = _visible_text(answer)
        elif "xml" in kind:
            return _newest_entry(answer.body)
        elif kind.startswith("text/") or "json" in kind:
            text = answer.text
        else:
            raise InputError("That is neither a page of text nor an Atom feed.")
        if not text.strip():
            raise VettorixError("The page shows no text. It may need a browser to draw it.")
        return PageSnapshot(_digest(strip_times(text)), "Its text has changed.")

    def _fetch(self, url: httpx.URL) -> HttpResponse:
        deadline = time.monotonic() + PAGE_SECONDS
        for _ in range(MAX_REDIRECTS + 1):
            host, left = url.netloc.decode(), max(deadline - time.monotonic(), 0.001)
            if host not in self._hosts:
                allowed = ", ".join(sorted(self._hosts)) or "none"
                raise InputError(
                    f"{quote(host)} is not a host that may be tracked. Allowed: {allowed}. "
                    "The operator adds one with --allow-host."
                )
            if url.userinfo:
                raise InputError("A URL with a name or password in it cannot be tracked.")
            try:
                # Unpacking could take far more memory than the limit, before it is noticed.
                with make_client(url, headers={"Accept-Encoding": "identity"}) as client:
                    answer = fetch(client, "GET", url, limit=MAX_PAGE_BYTES, seconds=left)
                if answer.status == 200:
                    return answer
                if answer.status // 100 != 3 or "Location" not in answer.headers:
                    raise VettorixError(f"{host} answered with status {answer.status}.")
                url = require_url(str(url.join(answer.headers["Location"])), "A redirect")
            except httpx.HTTPError as error:
                raise VettorixError(f"{host} {cause_of(error)}.") from None
            except (httpx.InvalidURL, UnicodeError):
                raise VettorixError(
                    f"{host} redirected to an address that is not a valid URL."
                ) from None
        raise VettorixError(f"The page redirects more than {MAX_REDIRECTS} times.")


def _read_host(text: str) -> str:
    if not re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+])(?::\d+)?", text):
        raise InputError(f"{quote(text)} is not a host. Give a name, such as github.com.")
    return require_url(f"https://{text}", "A host").netloc.decode()


def _visible_text(answer: HttpResponse) -> str:
    parser = etree.HTMLParser(remove_comments=True, encoding="utf-8")
    root = etree.fromstring(answer.text.encode() or b" ", parser)
    if root is None:
        return ""
    for each in list(root.iter()):
        is_hidden = "hidden" in each.attrib or _HIDING_STYLE.search(each.get("style") or "")
        if each.tag in _HIDDEN_TAGS or is_hidden:
            each.clear(keep_tail=True)  # type: ignore[call-arg]
    return " ".join(map(str, root.itertext()))


def _newest_entry(body: bytes) -> PageSnapshot:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        raise VettorixError("The feed is not well-formed XML.") from None
    if root.tag != f"{_ATOM}feed" or root.getroottree().docinfo.internalDTD is not None:
        raise InputError("That XML is not an Atom feed, or it has a DTD, which is refused.")
    if not (mark := root.findtext(f"{_ATOM}entry/{_ATOM}id")):
        raise VettorixError("The feed has no entries.")
    title = " ".join((root.findtext(f"{_ATOM}entry/{_ATOM}title") or "").split())
    return PageSnapshot(_digest(mark.strip()), f"New: {quote(title)}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
