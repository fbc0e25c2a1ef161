"""The addresses that the page asks. A photo is named by its key, so no address can reach any other file."""

import hashlib
import json
import mimetypes
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cupdisc import report
from cupdisc.app import requests
from cupdisc.app.tables import Tables
from cupdisc.errors import InputError, explain
from cupdisc.files import absolute, as_text
from cupdisc.review import cards, queue
from cupdisc.review.desk import ASIDE, REASONS, Desk
from cupdisc.review.outlines import Origin, traced

STATIC = Path(__file__).with_name("static")
FIRST = {"review": "Worst first", "grade": "As listed", "adjudicate": "Most disputed first"}
ANOTHER_REVIEW = (
    "This address now serves another folder, person or mode. Start that review again, or load the page again."
)

type Given = Mapping[str, Any]


class Answers:
    """A method for each address under /api. It is given the query of a GET, or the body of a POST."""

    def __init__(self, desk: Desk, tables: Tables) -> None:
        self._desk, self._tables = desk, tables
        self.identity = hashlib.sha256(
            ascii((absolute(desk.ledger.folder), desk.rater, desk.mode)).encode()
        ).hexdigest()

    def desk(self, given: Given) -> Given:
        desk, task = self._desk, self._desk.task
        return {
            "identity": self.identity,
            "title": desk.photos.title,
            "rater": desk.rater,
            "mode": desk.mode,
            "first": FIRST[desk.mode],
            "aside": ASIDE[desk.mode],
            "reasons": REASONS,
            "measures": desk.measures,
            "model": desk.starts.has_model,
            "labels": {
                name: {"words": label.axis, "digits": label.digits}
                for name, label in task.reporting().quantities.items()
            },
            "most": task.most if task.most < float("inf") else None,
        } | {name: getattr(task, name) for name in ("structures", "nested", "required", "solid", "quantities")}

    def progress(self, given: Given) -> Given:
        desk = self._desk
        desk.ledger.refresh()
        return {
            "done": len(desk.done()),
            "total": len(desk.keys),
            "behind": self._tables.behind,
            "trouble": desk.trouble or self._tables.trouble,
            "uncompared": desk.disputes.left if desk.disputes else 0,
        }

    def queue(self, given: Given) -> Given:
        return {"keys": self._desk.queue(requests.filters(given))}

    def facets(self, given: Given) -> Given:
        return queue.facets(self._desk.column)

    def tile(self, given: Given) -> Given:
        return cards.tile(self._desk, given["key"])

    def card(self, given: Given) -> Given:
        return cards.card(self._desk, given["key"])

    def picture(self, given: Given) -> bytes:
        entry, pictures = self._desk.photos.entry(given["key"]), self._desk.pictures
        return pictures.part(entry, requests.box(given["box"])) if "box" in given else pictures.whole(entry)

    def start(self, given: Given) -> Given:
        try:
            return cards.from_the_model(self._desk, given["key"], given.get("at") and requests.point(given["at"]))
        except InputError as error:
            return {"refusal": str(error)}

    def measure(self, given: Given) -> Given:
        grading = self._desk.grading(self._desk.photos.entry(given["key"]), requests.outline(given["outline"]))
        return {"values": cards.values_of(self._desk, grading)}

    def tidy(self, given: Given) -> Given:
        grading = self._desk.grading(self._desk.photos.entry(given["key"]), requests.outline(given["outline"]))
        return {"rings": traced(grading, Origin()).rings}

    def decide(self, given: Given) -> Given:
        desk, proposals = self._desk, list(map(requests.proposal, given["proposals"]))
        saved, unseen = desk.decide(proposals)
        self._tables.ask()
        after = {proposal.key: proposal.after for proposal in proposals}
        return {
            "saved": [cards.told(desk, decision) | {"replaced": after[decision.key]} for decision in saved],
            "conflicts": [cards.told(desk, decision) for decision in unseen],
            "progress": self.progress({}),
        }


def application(desk: Desk, tables: Tables) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules then do not load.
    answers = Answers(desk, tables)

    def route(answer: Callable[[Given], Any], method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await request.body()
            return await run_in_threadpool(_respond, answer, request.query_params, body, answers.identity)

        return Route(f"/api/{answer.__name__}", endpoint, methods=[method])

    reads = (answers.desk, answers.progress, answers.queue, answers.facets, answers.tile, answers.card, answers.picture)
    return Starlette(
        routes=[
            Route("/", lambda request: FileResponse(STATIC / "index.html")),
            *(route(answer, "GET") for answer in reads),
            *(route(answer, "POST") for answer in (answers.start, answers.measure, answers.tidy, answers.decide)),
            Mount("/static", StaticFiles(directory=STATIC)),
            Mount("/viewer", StaticFiles(directory=report.STATIC)),
        ]
    )


def _respond(answer: Callable[[Given], Any], query: Given, body: bytes, identity: str) -> Response:
    """Trouble that the person can mend is an answer like any other, which the page shows."""
    try:
        given = json.loads(body) if body else query
        if given.get("desk", identity) != identity:
            raise InputError(ANOTHER_REVIEW)
        found = answer(given)
    except (InputError, OSError) as error:
        found = {"problem": as_text(explain(error))}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        return PlainTextResponse(f"The request was not understood ({error!a}). Load the page again.", 400)
    if isinstance(found, bytes):
        return Response(found, media_type="image/jpeg")
    return Response(json.dumps(found, default=vars, separators=(",", ":")), media_type="application/json")
