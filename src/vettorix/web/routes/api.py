"""The JSON API. Each answer is the `to_dict` that the command line prints."""

from typing import Any, Final

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from vettorix.web.problems import ProblemError, field_errors
from vettorix.web.requests import ExamRequest, OddsRequest, PracticeRequest, SentenceRequest
from vettorix.web.routes.dependencies import (
    CHAIN_QUEUE,
    MODEL_QUEUE,
    PRACTICE_QUEUE,
    RELAY_QUEUE,
    ClientAddress,
    CurrentSite,
)
from vettorix.web.routes.exams import Before, ExamIdInPath, find, submit

_JSON: Final = "application/json"
_TEXT: Final = {"type": "string"}
_FAULT: Final = {"type": "object", "properties": {"field": _TEXT, "cause": _TEXT}}
_PROBLEM: Final = {
    "type": "object",
    "properties": {"error": _TEXT, "faults": {"type": "array", "items": _FAULT}},
    "required": ["error", "faults"],
}

RESPONSES: Final[dict[int | str, dict[str, Any]]] = {
    200: {"description": "The answer", "content": {_JSON: {"schema": {"type": "object"}}}},
    "4XX": {
        "description": "Bad input, or a limit. A 429 has Retry-After",
        "content": {_JSON: {"schema": _PROBLEM}},
    },
    503: {
        "description": "The chain or the site's records cannot be reached",
        "content": {_JSON: {"schema": _PROBLEM}},
    },
}

router = APIRouter(responses=RESPONSES, generate_unique_id_function=lambda route: route.name)


@router.post("/api/practice", dependencies=PRACTICE_QUEUE)
def practice(site: CurrentSite, body: PracticeRequest) -> JSONResponse:
    """Replay rules on the days given, or the last full session, as `practice --json` does."""
    with field_errors("days"):
        return JSONResponse(site.practice(body.rules, body.days).to_dict())


@router.post("/api/odds", dependencies=PRACTICE_QUEUE)
def odds(site: CurrentSite, body: OddsRequest) -> JSONResponse:
    """Judge every draw of a commit, by default one made now, as `odds --json` does."""
    with field_errors("commitDay"):
        return JSONResponse(site.odds(body.rules, body.commit_day).to_dict())


@router.post("/api/parse", dependencies=MODEL_QUEUE)
def parse(site: CurrentSite, client: ClientAddress, body: SentenceRequest) -> JSONResponse:
    """Turn a sentence into the nearest rules, as `parse --json` does. 424 if the model cannot."""
    return JSONResponse(site.parse(body.sentence, client).to_dict())


@router.post("/api/exams", dependencies=RELAY_QUEUE)
def sit(site: CurrentSite, client: ClientAddress, body: ExamRequest) -> JSONResponse:
    """Sit the exam through the relay, which makes the rules public.

    A repeat gives the same exam. For a new attempt, give the last one's id as `after`.
    """
    exam = submit(site, client, body)
    return JSONResponse(exam.to_dict(), headers={"Location": f"/api/exams/{exam.id}"})


@router.get("/api/exams", dependencies=CHAIN_QUEUE)
def exams(site: CurrentSite, before: Before = None) -> JSONResponse:
    """A page of all exams, newest first. Give its `older` as `before` for the next."""
    return JSONResponse(site.office.roll(before).to_dict())


@router.get("/api/exams/{id}", dependencies=CHAIN_QUEUE)
def exam(site: CurrentSite, exam_id: ExamIdInPath) -> JSONResponse:
    """An exam as `exam status --json` gives it, with its grade worked out again and its account."""
    return JSONResponse(find(site, exam_id).to_dict())


@router.get("/api/terms")
async def terms(site: CurrentSite) -> JSONResponse:
    """The Desk's terms, symbols, roles and money, and the site's limits."""
    settings = site.settings
    limits = {
        "examsPerClient": settings.relay.per_client,
        "examsPerPayee": settings.relay.per_payee,
        "spendWei": str(settings.relay.spend_wei),
        "practicePerMinute": settings.practice_per_minute,
    }
    offers = {"relay": site.has_relay, "english": settings.model.is_ready, "limits": limits}
    labels = {"sandbox": site.is_sandbox, "simulated": site.is_simulated}
    return JSONResponse(site.overview.to_dict() | labels | offers)


@router.get("/healthz")
async def health(site: CurrentSite) -> JSONResponse:
    """200, or 503 if the chain has been silent for a while or the site cannot use its files."""
    if fault := site.fault:
        raise ProblemError(503, fault)
    return JSONResponse({"ok": True, "sandbox": site.is_sandbox, "simulated": site.is_simulated})
