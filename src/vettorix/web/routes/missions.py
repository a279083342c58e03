"""Missions over HTTP, for callers to whom the operator has given a token."""

import hmac
from typing import Annotated, Any, Final

from fastapi import APIRouter, Depends, Path, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from vettorix.assistant import Assistant
from vettorix.web import traffic
from vettorix.web.inputs import MAX_ID, Body
from vettorix.web.problems import ProblemError, blaming
from vettorix.web.routes.api import RESPONSES
from vettorix.web.traffic import Client, TheSite

_START: Final = Body("objective")
_APPROVE: Final = Body("code")
_BEARER: Final = HTTPBearer(auto_error=False)

router = APIRouter(responses=RESPONSES, generate_unique_id_function=lambda route: route.name)


async def _assistant(site: TheSite) -> Assistant:
    if site.settings.assistant is None or not site.settings.mission_tokens:
        raise ProblemError(403, "Missions are off on this site: its operator has given no token.")
    return site.settings.assistant


TheAssistant = Annotated[Assistant, Depends(_assistant)]


async def _owner(
    request: Request,
    site: TheSite,
    client: Client,
    _: TheAssistant,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> str:
    token = given.credentials.encode(errors="replace") if given else b""
    for name, known in site.settings.mission_tokens.items():
        if hmac.compare_digest(token, known.encode()):
            return f"api:{name}"
    request.app.state.traffic.count(client, "wrong tokens")
    message = "This needs a token, as Authorization: Bearer TOKEN."
    raise ProblemError(401, message, headers={"WWW-Authenticate": "Bearer"})


Owner = Annotated[str, Depends(_owner)]
MissionId = Annotated[int, Path(alias="id", ge=1, le=MAX_ID)]


async def _counted(request: Request, owner: Owner) -> None:
    request.app.state.traffic.count_mission(owner)


# Only an authorised caller within the rate takes a place in the lane.
_RUNS: Final = [Depends(_counted), *traffic.MISSION]


@router.post("/api/mission", dependencies=_RUNS, openapi_extra=_START.openapi)
def start_mission(
    assistant: TheAssistant, owner: Owner, body: Annotated[dict[str, Any], Depends(_START)]
) -> JSONResponse:
    """Run a mission until it ends or needs approval, as `mission --json` does. It needs a token."""
    with blaming("objective"):
        return JSONResponse(assistant.start(owner, body["objective"]).to_dict())


@router.get("/api/mission/{id}")
def mission(assistant: TheAssistant, owner: Owner, mission_id: MissionId) -> JSONResponse:
    """One of your missions, with its ledger."""
    with blaming("id", 404):
        return JSONResponse(assistant.mission(owner, mission_id).to_dict())


@router.post("/api/mission/{id}/approve", dependencies=_RUNS, openapi_extra=_APPROVE.openapi)
def approve_mission(
    assistant: TheAssistant,
    owner: Owner,
    mission_id: MissionId,
    body: Annotated[dict[str, Any], Depends(_APPROVE)],
) -> JSONResponse:
    """Do the one action whose code this is, verify it, and go on."""
    with blaming("code", 409):
        return JSONResponse(assistant.approve(owner, mission_id, body["code"]).to_dict())


@router.post("/api/mission/{id}/cancel")
def cancel_mission(assistant: TheAssistant, owner: Owner, mission_id: MissionId) -> JSONResponse:
    """Stop a mission. An action that it waits for is not done."""
    with blaming("id", 409):
        return JSONResponse(assistant.cancel(owner, mission_id)[0].to_dict())
