"""The front page: rules from a form, from JSON or from a sentence, and what they would do."""

from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import QueryParams

from vettorix.errors import VettorixError
from vettorix.lab import words
from vettorix.lab.reports import charts_of, score_chart
from vettorix.protocol import Rules
from vettorix.web.example import example_rules
from vettorix.web.problems import ProblemError, field_errors, to_problem
from vettorix.web.rendering import render_page
from vettorix.web.requests import FormFields, SentenceRequest
from vettorix.web.routes.dependencies import (
    FRONT_PAGE_QUEUE,
    MODEL_QUEUE,
    ClientAddress,
    CurrentSite,
)
from vettorix.web.site import Site

router = APIRouter(include_in_schema=False)


@router.get("/", dependencies=FRONT_PAGE_QUEUE)
def front(request: Request, site: CurrentSite) -> Response:
    """The form's fields or pasted `rules` are in the query, so a result can be linked to."""
    query = request.query_params
    way = "json" if "rules" in query else "form" if "when" in query else None
    draft = _from_form(query) if way == "form" else example_rules(site).to_dict()
    if way is None:
        # The form is worth showing even without it.
        with suppress(VettorixError):
            if site.is_healthy:
                return _front(request, draft, trial=_example_trial(site, site.edition))
        return _front(request, draft)
    try:
        with field_errors("rules"):
            rules = Rules.parse(query["rules"] if way == "json" else draft)
            return _front(request, rules.to_dict(), way=way, trial=_trial(site, rules))
    except (ProblemError, VettorixError) as error:
        return _front(request, draft, to_problem(error), way=way, pasted=query.get("rules"))


@router.post("/parse", dependencies=MODEL_QUEUE)
def parse(request: Request, site: CurrentSite, client: ClientAddress, form: FormFields) -> Response:
    """The model's rules land in the form, where they can be checked and changed."""
    sentence = form.get("sentence", "")
    try:
        reading = site.parse(SentenceRequest.model_validate(form).sentence, client)
    except (ProblemError, VettorixError) as error:
        draft = example_rules(site).to_dict()
        return _front(request, draft, to_problem(error), way="sentence", sentence=sentence)
    shown: dict[str, Any] = {"way": "sentence", "sentence": sentence, "reading": reading}
    try:
        with field_errors("rules"):
            trial = _trial(site, reading.rules)
    except (ProblemError, VettorixError) as error:
        # The reading was paid for, so it is shown all the same.
        return _front(request, reading.rules.to_dict(), to_problem(error), **shown)
    return _front(request, reading.rules.to_dict(), None, **shown, trial=trial)


def _front(
    request: Request, draft: dict[str, Any], problem: ProblemError | None = None, **shown: Any
) -> Response:
    blank = dict.fromkeys(("way", "trial", "reading", "pasted", "sentence"))
    return render_page(request, "front.html", problem, draft=draft, **blank | shown)


def _from_form(query: QueryParams) -> dict[str, Any]:
    text = {name: query.get(name, "") for name in ("when", "pct", "takeProfitPct", "stopPct")}
    return {
        "universe": query.getlist("universe"),
        "entry": {"when": text["when"], "pct": text["pct"]},
        "exit": {"takeProfitPct": text["takeProfitPct"], "stopPct": text["stopPct"]},
        "sizePct": query.get("sizePct", ""),
    }


@lru_cache(1)
def _example_trial(site: Site, _edition: Hashable) -> dict[str, Any]:
    """Kept, since it counts against no limit."""
    return _trial(site, example_rules(site))


def _trial(site: Site, rules: Rules) -> dict[str, Any]:
    practice = site.practice(rules)
    trial = {
        "practice": practice,
        "charts": charts_of(practice),
        "costs": words.describe_costs(practice.net.costs, practice.net.symbols),
    }
    try:
        with field_errors("odds"):
            odds = site.odds(rules)
    except ProblemError as problem:
        return trial | {"odds": None, "findings": [problem.message]}
    return trial | {
        "odds": odds,
        "scores": score_chart(odds),
        "findings": words.describe_odds(odds),
    }
