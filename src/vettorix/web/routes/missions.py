"""Missions over HTTP, for callers to whom the operator has given a token."""

import hmac
from typing import Annotated, Final

from fastapi import APIRouter, Depends, Path, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from vettorix.assistant import Assistant
from vettorix.web.problems import ProblemError, field_errors
from vettorix.web.requests import ApprovalRequest, MissionRequest
from vettorix.web.responses import ERROR_RESPONSES, MissionJson
from vettorix.web.routes.dependencies import (
    MISSION_QUEUE,
    ClientAddress,
    CurrentSite,
)

_BEARER: Final = HTTPBearer(auto_error=False)

router = APIRouter(responses=ERROR_RESPONSES, generate_unique_id_function=lambda route: route.name)


async def _get_assistant(site: CurrentSite) -> Assistant:
    if site.settings.assistant is None or not site.settings.mission_tokens:
        raise ProblemError(403, "Missions are off on this site: its operator has given no token.")
    return site.settings.assistant


CurrentAssistant = Annotated[Assistant, Depends(_get_assistant)]


async def _authenticate(
    request: Request,
    site: CurrentSite,
    client: ClientAddress,
    _: CurrentAssistant,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> str:
    token = given.credentials.encode(errors="replace") if given else b""
    for name, known in site.settings.mission_tokens.items():
        if hmac.compare_digest(token, known.encode()):
            return f"api:{name}"
    request.app.state.throttle.count(client, "wrong tokens")
    message = "The token is missing or wrong. Send it in the header Authorization: Bearer TOKEN."
    raise ProblemError(401, message, headers={"WWW-Authenticate": "Bearer"})


Owner = Annotated[str, Depends(_authenticate)]
MissionId = Annotated[int, Path(alias="id", ge=1, le=2**53 - 1)]


async def _count_mission(request: Request, owner: Owner) -> None:
    request.app.state.throttle.count_mission(owner)


# Only an authorised caller within the rate takes a place in the queue.
_COUNT_AND_QUEUE: Final = [Depends(_count_mission), *MISSION_QUEUE]


@router.post("/api/mission", response_model=MissionJson, dependencies=_COUNT_AND_QUEUE)
def start_mission(assistant: CurrentAssistant, owner: Owner, body: MissionRequest) -> JSONResponse:
    """Run a mission until it ends or needs approval, as `mission --json` does. It needs a token."""
    with field_errors("objective"):
        return JSONResponse(assistant.start(owner, body.objective).to_dict())


@router.get("/api/mission/{id}", response_model=MissionJson)
def mission(assistant: CurrentAssistant, owner: Owner, mission_id: MissionId) -> JSONResponse:
    """Get one of your missions, with its evidence."""
    with field_errors("id", 404):
        return JSONResponse(assistant.mission(owner, mission_id).to_dict())


@router.post("/api/mission/{id}/approve", response_model=MissionJson, dependencies=_COUNT_AND_QUEUE)
def approve_mission(
    assistant: CurrentAssistant, owner: Owner, mission_id: MissionId, body: ApprovalRequest
) -> JSONResponse:
    """Approve the action that a mission waits for. The mission does it, checks it and goes on."""
    with field_errors("code", 409):
        return JSONResponse(assistant.approve(owner, mission_id, body.code).to_dict())


@router.post("/api/mission/{id}/cancel", response_model=MissionJson)
def cancel_mission(
    assistant: CurrentAssistant, owner: Owner, mission_id: MissionId
) -> JSONResponse:
    """Stop a mission. An action that it waits for is not done."""
    with field_errors("id", 409):
        return JSONResponse(assistant.cancel(owner, mission_id)[0].to_dict())
