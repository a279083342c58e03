"""Rendering the site's templates, which build on those of the HTML reports."""

from functools import cache
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup

from vettorix.infra.formats import format_count, format_duration, format_units, format_usdg
from vettorix.infra.text import printable
from vettorix.protocol.hashing import to_hex
from vettorix.render.pages import templates
from vettorix.web.forward_chart import standing_chart
from vettorix.web.problems import ProblemError
from vettorix.web.steps.catalogue import offered_steps
from vettorix.web.wallet_chain import describe_chain


def render_page(
    request: Request, template: str, problem: ProblemError | None = None, **values: Any
) -> HTMLResponse:
    """Render a template as a reply, with the status and headers of `problem` if there is one."""
    html = render_fragment(request, template, problem=problem, **values)
    return HTMLResponse(html, *((problem.status, problem.headers) if problem else ()))


def render_fragment(request: Request, template: str, **values: Any) -> Markup:
    """Render a template, with the `site`, `desk`, `navigation` and `path` that each is given."""
    state = request.app.state
    common = {"site": state.site, "desk": state.site.overview, "navigation": state.navigation}
    found = _templates().get_template(template)
    return Markup(found.render({"section": None, **common, **values}, path=request.scope["path"]))


@cache
def _templates() -> Environment:
    shared = templates()
    assert shared.loader is not None
    own = shared.overlay(loader=ChoiceLoader([PackageLoader("vettorix.web"), shared.loader]))
    own.auto_reload = False
    own.filters = shared.filters | {
        "count": format_count,
        "duration": format_duration,
        "hex": to_hex,
        "merged": lambda fields, **changes: fields | changes,
        "offered_steps": offered_steps,
        "percent": lambda bps: f"{bps / 100:g}%",
        "printable": printable,
        "short": lambda text: f"{text[:6]}…{text[-4:]}",
        "standing_chart": standing_chart,
        "units": format_units,
        "usdg": format_usdg,
        "wallet_chain": describe_chain,
    }
    return own
