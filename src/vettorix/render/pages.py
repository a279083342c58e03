"""Pages of HTML, from the package's templates. Every value is escaped unless it is `Markup`."""

from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vettorix.infra.formats import format_bps, format_price, format_share, format_time


@cache
def style_sheet() -> Markup:
    """The CSS that pages and charts share, light and dark."""
    return Markup(resources.files(__package__).joinpath("templates/style.css").read_text("utf-8"))


@cache
def templates() -> Environment:
    """The templates, with the filters `bps`, `price`, `share` and `time`."""
    environment = Environment(
        loader=PackageLoader("vettorix.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "bps": format_bps,
        "price": format_price,
        "share": format_share,
        "time": format_time,
    }
    environment.globals["style_sheet"] = style_sheet
    return environment
