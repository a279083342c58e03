"""Sitting an exam, following it, and the list of them all."""

from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Final

from attrs import field, frozen
from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from vettorix import lab
from vettorix.chain import Address, Exam, Status
from vettorix.errors import InputError, VettorixError
from vettorix.lab.reports import charts_of
from vettorix.sandbox.keys import key_of
from vettorix.web.desk_service import ExamView
from vettorix.web.problems import ProblemError, field_errors, to_problem
from vettorix.web.rendering import render_page
from vettorix.web.requests import CalldataRequest, ExamId, ExamRequest, FormFields, RulesRequest
from vettorix.web.routes.dependencies import (
    CHAIN_QUEUE,
    RELAY_QUEUE,
    ClientAddress,
    CurrentSite,
)
from vettorix.web.site import Site

_MOST_KEPT: Final = 128

ExamIdInPath = Annotated[ExamId, Path(alias="id")]
Before = Annotated[ExamId | None, Query()]

router = APIRouter(include_in_schema=False)


def submit(site: Site, client: str, asked: ExamRequest) -> Exam:
    """Hand a sitting to the relay."""
    if not site.has_relay:
        raise ProblemError(403, "This site has no relay. Sit the exam from your own wallet.")
    agent, payee = _parties(site, client, asked)
    with field_errors("payee"):
        return site.office.submit(asked.rules, agent, payee, client, asked.after or 0)


def find(site: Site, exam_id: int) -> ExamView:
    """An exam, or a 404."""
    with field_errors("id", 404):
        return site.office.exam(exam_id)


@router.get("/exams", dependencies=CHAIN_QUEUE)
def roll(request: Request, site: CurrentSite, before: Before = None) -> Response:
    """Every exam, whatever came of it."""
    return render_page(request, "exams.html", roll=site.office.roll(before), before=before)


@router.post("/exams", dependencies=RELAY_QUEUE)
def sit(request: Request, site: CurrentSite, client: ClientAddress, form: FormFields) -> Response:
    """Through the relay. If it will not, the same form offers one's own wallet."""
    try:
        sat = submit(site, client, ExamRequest.model_validate(form))
        # A new exam cannot have been drawn yet.
        return RedirectResponse(f"/exams/{sat.id}{'?repeat' * bool(sat.draw)}", 303)
    except (ProblemError, VettorixError) as error:
        return _sitting_page(request, form, to_problem(error))


@router.post("/exams/calldata", dependencies=CHAIN_QUEUE)
def own_wallet(
    request: Request, site: CurrentSite, client: ClientAddress, form: FormFields
) -> Response:
    """The command and the calldata. Nothing is sent."""
    try:
        asked = CalldataRequest.model_validate(form)
        agent, payee = _parties(site, client, asked)
        with field_errors("exam"):
            calls = site.office.calls(asked.rules, agent, payee, asked.exam)
    except ProblemError as problem:
        return _sitting_page(request, form, problem)
    return render_page(
        request, "wallet.html", None, calls=calls, **dict(asked) | {"agent": agent, "payee": payee}
    )


@router.get("/exams/{id}", dependencies=CHAIN_QUEUE)
def exam(request: Request, site: CurrentSite, exam_id: ExamIdInPath) -> Response:
    """One exam. Its script asks for this page again until nothing more can happen."""
    view = find(site, exam_id)
    details, figures = view.details, _Figures(site, view.details.exam, view)
    return render_page(
        request,
        "exam.html",
        view=view,
        is_repeat="repeat" in request.query_params,
        **_work_out(figures) if view.verification else dict.fromkeys(("replay", "charts", "odds")),
        can_play=site.network is None and details.exam.agent == key_of("agent").address,
    )


@router.post("/exams/{id}/term", dependencies=RELAY_QUEUE)
def play_term(site: CurrentSite, exam_id: ExamIdInPath) -> Response:
    """On the site's own sandbox, fund a pass and run its term."""
    with field_errors("id", 409):
        site.office.play_term(exam_id)
    return RedirectResponse(f"/exams/{exam_id}", 303)


@frozen
class _Figures:
    """What an exam's figures depend on."""

    site: Site
    exam: Exam
    view: ExamView = field(eq=False)


@lru_cache(_MOST_KEPT)
def _work_out(of: _Figures) -> dict[str, Any]:
    """Kept, since each who watches an exam asks again every few seconds."""
    assert of.view.verification is not None
    result, odds = of.view.verification.result, None
    replay = lab.Practice(result, lab.net_of_costs(result, of.site.costs))
    if of.exam.status is Status.PASSED:
        # The rest of the pool may lack prices, which takes nothing from the grade.
        with suppress(InputError):
            odds = of.site.odds(result.rules, of.exam.commit_day)
    return {"replay": replay, "charts": charts_of(replay), "odds": odds}


def _parties(site: Site, client: str, asked: ExamRequest) -> tuple[Address, Address]:
    for role in ("agent", "payee"):
        if getattr(asked, role) == site.overview.desk:
            raise ProblemError.of_fields({role: f"The {role} cannot be the Desk."})
    with field_errors("payee"):
        site.require_listed(asked.rules)
        return site.parties(asked.agent, asked.payee, client)


def _sitting_page(request: Request, form: dict[str, str], problem: ProblemError) -> Response:
    rules = RulesRequest.model_validate({"rules": form.get("rules")}).rules
    # What is no address may be a private key in the wrong place, so it is not sent back.
    typed = {name: value for name, value in form.items() if len(value) < 50}
    return render_page(request, "sit.html", problem, rules=rules, typed=typed)
