"""What a session key can do to a delegated account."""

from fastapi import APIRouter, Request, Response

from vettorix.assistant.delegation import GrantScope, contracts, defence
from vettorix.web.routes.market import market_page

router = APIRouter(include_in_schema=False)


@router.get("/delegation")
def delegation(request: Request) -> Response:
    """Every figure and address on it is the library's."""
    return market_page(
        request, "delegation.html", scope=GrantScope(), contracts=contracts, defence=defence
    )
