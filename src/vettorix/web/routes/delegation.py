"""What a session key can do to a delegated account."""

from fastapi import APIRouter, Request, Response

from vettorix.assistant.delegation import Scope, contracts, defence
from vettorix.web.views import page

router = APIRouter(include_in_schema=False)


@router.get("/delegation")
def delegation(request: Request) -> Response:
    """Every figure and address on it is the library's."""
    return page(request, "delegation.html", scope=Scope(), contracts=contracts, defence=defence)
