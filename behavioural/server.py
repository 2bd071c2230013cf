"""Hosting the sphere task, and storing each answer as it is given.

There are two addresses: the page, and one to post answers to. Nothing that was stored can be read over the network.
"""

import asyncio
import socket
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Literal

import uvicorn
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from crossview.behavioural.database import FILE_NAME, AlreadyAnswered, Database, NotYours
from crossview.behavioural.experiment import SETTINGS_FILE, render_experiment
from crossview.behavioural.settings import MAX_QUESTION_CHARACTERS, MAX_TRIALS, Settings, read_settings
from crossview.errors import InputError
from crossview.progress import log
from crossview.storage.files import StrPath

MAX_BYTES = 64_000
MAX_SECONDS = 30  # for a request's body to arrive
MAX_CONNECTIONS = 2_000
# An address may be a whole classroom, or a proxy that does not say whom it forwards.
REQUESTS_OF_AN_ADDRESS = RateLimitItemPerMinute(12_000)
SITTINGS_OF_AN_ADDRESS = RateLimitItemPerHour(1_000)
REQUESTS_OF_A_SITTING = RateLimitItemPerMinute(300)

_Text = Annotated[str, Field(max_length=200)]
_Wording = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]
_Time = Annotated[str, Field(max_length=30)]
_Number = Annotated[float, Field(gt=-1e12, lt=1e12)]


class _Details(BaseModel):
    """What is the same throughout a sitting."""

    participant: Annotated[str, Field(min_length=1, max_length=200)]
    language: _Text
    sitting_id: Annotated[str, Field(pattern="^[a-z0-9]{16}$")]
    native_language: _Text
    other_languages: _Text = ""
    country: _Text = ""
    age: _Text = ""
    top_answer: Literal["positive", "negative"]
    study: _Text
    question: _Wording
    positive_answer: _Wording
    negative_answer: _Wording
    consented_at: _Time = ""
    PROLIFIC_PID: _Text = ""
    STUDY_ID: _Text = ""
    SESSION_ID: _Text = ""
    workerId: _Text = ""
    assignmentId: _Text = ""
    hitId: _Text = ""


class _Answer(BaseModel):
    trial: Annotated[int, Field(ge=1, le=MAX_TRIALS)]
    displacement: _Number
    size: _Number
    judgment: Literal[0, 1]
    displacement_sign: Literal[-1, 1]
    size_sign: Literal[-1, 1]
    conflict: Literal[0, 1]
    response_ms: _Number
    viewings: _Number
    display_scale: _Number
    diameter_px: _Number
    size_change_px: _Number
    answered_at: _Time


class _Upload(BaseModel):
    secret: Annotated[str, Field(min_length=32, max_length=64)]  # known only to the browser that began the sitting
    details: _Details
    answers: list[_Answer]


def serve(folder: StrPath, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Host the task that a folder's `settings.toml` describes, until interrupted. Port 0 takes any free one.

    Answers go to `responses.sqlite` in the folder, which `analyse` reads.
    """
    folder = Path(folder).expanduser()
    if not (folder / SETTINGS_FILE).is_file():
        raise InputError(f"{folder} has no {SETTINGS_FILE}. Make it with: crossview behaviour experiment -o {folder}")
    settings = read_settings(folder / SETTINGS_FILE)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from None
    with listener, closing(Database(folder / FILE_NAME)) as database, suppress(KeyboardInterrupt):
        if not any(wording["consent"] for wording in settings.wording.values()):
            log.warning(f"There is no consent page. To show one, give `consent` a text in {folder / SETTINGS_FILE}.")
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        log.info(f"The task is at {address} and its answers go to {folder / FILE_NAME}. Stop with Ctrl+C.")
        # No log of requests, which would put participants' ids beside their network addresses.
        options = uvicorn.Config(
            application(settings, database),
            access_log=False,
            log_level="warning",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(options).run([listener])


def application(settings: Settings, database: Database) -> Starlette:
    page = render_experiment(settings, served=True)
    limiter = FixedWindowRateLimiter(MemoryStorage())

    def count(limit: RateLimitItem, *who: str) -> None:
        if not limiter.hit(limit, *who):
            raise HTTPException(429, f"The limit is {limit}.")

    def admit(request: Request) -> str:
        address = request.client.host if request.client else ""
        count(REQUESTS_OF_AN_ADDRESS, address)
        return address

    async def show_page(request: Request) -> Response:
        admit(request)
        return HTMLResponse(page, headers={"Cache-Control": "no-cache"})

    def store(upload: _Upload, address: str) -> int:
        sitting = upload.details.sitting_id
        count(REQUESTS_OF_A_SITTING, sitting, upload.secret)
        if not database.has(sitting):
            if upload.details.language not in settings.wording:
                raise HTTPException(422, "The study is not in that language.")
            count(SITTINGS_OF_AN_ADDRESS, address)
        answers = [answer.model_dump() for answer in upload.answers]
        return database.add(sitting, upload.secret, upload.details.model_dump(), answers)

    async def receive_answers(request: Request) -> Response:
        address = admit(request)
        # Another site's page cannot send this type without asking first, and is never told that it may.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "Send application/json.")
        try:
            upload = _Upload.model_validate_json(await asyncio.wait_for(request.body(), MAX_SECONDS))
            return JSONResponse({"stored": await run_in_threadpool(store, upload, address)})
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408) from None
        except ValidationError as error:
            fault = error.errors()[0]
            raise HTTPException(422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
        except NotYours:
            raise HTTPException(403) from None
        except AlreadyAnswered:
            raise HTTPException(409, "That trial has another answer.") from None
        except sqlite3.OperationalError as error:
            log.warning(f"An answer could not be stored: {error}. The participant's browser will try again.")
            raise HTTPException(503) from None

    routes = [
        Route("/", show_page),
        Route("/index.html", show_page),
        Route("/answers", receive_answers, methods=["POST"]),
    ]
    return Starlette(routes=routes, max_body_size=MAX_BYTES)
