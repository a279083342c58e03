"""The scoreboard, from the index that `scoreboard sync` keeps."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from vettorix import scoreboard
from vettorix.errors import InputError
from vettorix.web.rendering import render_fragment, render_page
from vettorix.web.routes.dependencies import CHAIN_QUEUE, CurrentSite

router = APIRouter(include_in_schema=False)


@router.get("/scoreboard")
async def add_slash() -> Response:
    """Redirect to the address with a slash, which the scoreboard's relative links need."""
    return RedirectResponse("/scoreboard/")


@router.get("/scoreboard/{path:path}", dependencies=CHAIN_QUEUE)
def scoreboard_file(request: Request, site: CurrentSite, path: str) -> Response:
    """Serve a file of the scoreboard's export, under the site's own header."""
    if site.network is None:
        return render_page(request, "no_scoreboard.html")
    index = scoreboard.default_index(site.network, site.overview.desk)
    try:
        found = scoreboard.render_page(
            index, path, header=render_fragment(request, "scoreboard_header.html")
        )
    except InputError:
        return render_page(request, "no_scoreboard.html")
    if found is None:
        raise HTTPException(404)
    return Response(found.text, media_type=found.media_type)
