"""GET requests to Azure Resource Manager, with az's login and cloud.

az always imports its own azure-mgmt-appcontainers 2.0.0, whose models drop the cooldown, the
polling interval and rule identities, and which has no jobs. So the SDK client only carries raw
requests.
"""

import copy
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from threading import BoundedSemaphore
from typing import Any, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from azure.cli.core.commands.client_factory import get_mgmt_service_client, get_subscription_id
from azure.core.exceptions import AzureError
from azure.core.rest import HttpRequest
from azure.mgmt.appcontainers import ContainerAppsAPIClient

from ..definition.arm import API_VERSION, Json, dig
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.units import parse_duration

MOST_PAGES = 10_000
DEFAULT_TIMEOUT_SECONDS = 15
_LONGEST_RETRY_AFTER_SECONDS = 60
_AT_ONCE = 16

Result = TypeVar("Result")

_ADVICE = {
    401: "Run `az login` again.",
    403: "The Reader role on it is enough.",
    404: "Check the name, the resource group and --subscription; a job needs --job.",
    429: "Azure is throttling requests; try again shortly.",
}


class Arm:
    def __init__(self, cli_ctx: Any, subscription: str | None = None) -> None:
        self.subscription: str = subscription or get_subscription_id(cli_ctx)
        client = get_mgmt_service_client(
            cli_ctx, ContainerAppsAPIClient, subscription_id=self.subscription
        )
        # Version 2.0.0 has only the private method, and the newest only the public one.
        self._send = getattr(client, "send_request", None) or client._send_request
        self._endpoint: str = cli_ctx.cloud.endpoints.resource_manager.rstrip("/")
        self._timeout = _timeout_of(cli_ctx)
        # A read that the command cannot do without is waited for longer.
        self._patience: Json = {"read_timeout": 4 * self._timeout}
        self._slots = BoundedSemaphore(_AT_ONCE)
        self._replies: dict[str, Future[Json]] | None = None

    @cached_property
    def optional(self) -> "Arm":
        """For reads that may fail: it gives up sooner, and asks for nothing twice."""
        arm = copy.copy(self)
        arm._replies = {}
        arm._patience = {"retry_connect": 1, "retry_read": 1}
        arm._patience |= dict.fromkeys(("connection_timeout", "read_timeout"), self._timeout)
        return arm

    def get(self, path: str, api_version: str = API_VERSION, query: Json | None = None) -> Json:
        parameters = urlencode(
            {"api-version": api_version, **(query or {})}, safe="$", quote_via=quote
        )
        return self._fetch(f"{self._endpoint}{path}?{parameters}")

    def get_all(
        self, path: str, api_version: str = API_VERSION, query: Json | None = None
    ) -> list[Json]:
        page = self.get(path, api_version, query)
        items: list[Json] = []
        followed = set()
        for _ in range(MOST_PAGES):
            if not isinstance(page.get("value"), list):
                raise InputError(f"Azure's reply for {path} is not a list.")
            items += [item for item in page["value"] if isinstance(item, dict)]
            link = str(page.get("nextLink") or "")
            if not link:
                return items
            # The request carries the user's token, so it may go nowhere else.
            if _origin(link) != _origin(self._endpoint):
                raise InputError(f"The next page of {path} is on another host; it was not read.")
            if link in followed:
                raise InputError(f"The pages of {path} lead in a circle.")
            followed.add(link)
            page = self._fetch(link)
        raise InputError(f"{path} has more than the limit of {MOST_PAGES:,} pages.")

    def _fetch(self, url: str) -> Json:
        if self._replies is None:
            return self._request(url)
        mine: Future[Json] = Future()
        if (reply := self._replies.setdefault(url, mine)) is mine:
            try:
                mine.set_result(self._request(url))
            except BaseException as error:  # Other threads wait for this reply, whatever it is.
                mine.set_exception(error)
        return reply.result()

    def _request(self, url: str) -> Json:
        try:
            with self._slots:
                response = self._send(
                    HttpRequest("GET", url),
                    permit_redirects=False,
                    raw_response_hook=_stop_early,
                    **self._patience,
                )
        except AzureError as error:
            slow = "timed out" in str(error).lower()
            problem = "The request to Azure timed out" if slow else "Cannot reach Azure"
            raise InputError(f"{problem}: {_one_line(error)}") from None
        document = _document(response)
        if response.status_code != 200:
            raise _refusal(response)
        if not isinstance(document, dict):
            raise InputError(f"Azure's reply for {urlsplit(url).path} is not a JSON object.")
        return document


def side_by_side(tasks: Iterable[Callable[[], Result]]) -> list[Result]:
    """In the same order. Tasks wait for each other, so each call has its own threads."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(lambda task: task(), tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def cause_of(error: PlanError) -> str:
    """Without Azure's own words, such as "Azure answered 403 (AuthorizationFailed)"."""
    return str(error).partition(": ")[0].rstrip(".")


def quoted_literal(text: str) -> str:
    """For an OData filter."""
    return "'" + text.replace("'", "''") + "'"


def _timeout_of(cli_ctx: Any) -> float:
    text = str(cli_ctx.config.get("scaleplan", "timeout", DEFAULT_TIMEOUT_SECONDS))
    try:
        return max(0.001, parse_duration(text))
    except UsageError as error:
        raise UsageError(f"The setting scaleplan.timeout: {error}") from None


def _stop_early(exchange: Any) -> None:
    """Keeps the SDK from registering a provider on a 409, which is a POST, and from long sleeps."""
    response = exchange.http_response
    wait = response.headers.get("Retry-After", "")
    too_long = wait.isdecimal() and float(wait) > _LONGEST_RETRY_AFTER_SECONDS
    if response.status_code == 409 or (response.status_code >= 400 and too_long):
        raise _refusal(response)


def _document(response: Any) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _refusal(response: Any) -> PlanError:
    status, document = response.status_code, _document(response)
    # Azure Monitor leaves out the outer object.
    code, message = (dig(dig(document, "error") or document, key) for key in ("code", "message"))
    detail = _one_line(message or f"GET {urlsplit(response.request.url).path} failed").rstrip(".")
    advice = _ADVICE.get(status, "Try again shortly." if status >= 500 else "")
    text = f"Azure answered {status}{f' ({code})' if code else ''}: {detail}. {advice}".strip()
    return NotFoundError(text, code) if status == 404 else InputError(text)


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc.removesuffix(":443")


def _one_line(text: Any) -> str:
    return " ".join(str(text).split())
