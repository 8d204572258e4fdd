"""Sends GET requests to Azure Resource Manager, with az's login and cloud.

az always imports its own azure-mgmt-appcontainers 2.0.0, whose models drop the cooldown, the
polling interval and rule identities, and which has no jobs. So the SDK client only carries raw
requests.
"""

import copy
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import BoundedSemaphore, Lock
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from azure.core.exceptions import AzureError
from azure.core.pipeline.policies import RetryPolicy
from azure.core.rest import HttpRequest

from ..definition.arm import API_VERSION, Json, dig
from ..definition.errors import InputError, NotFoundError, PlanError, UsageError
from ..definition.units import parse_duration
from ..simulation import progress
from .threads import AT_ONCE, result_of, settle, started
from .throttling import ReadBudget

if TYPE_CHECKING:
    from ..definition.observed import Gap

MOST_PAGES = 10_000
DEFAULT_TIMEOUT_SECONDS = 15
READING = "Reading from Azure"
_LONGEST_RETRY_AFTER_SECONDS = 60
_READS_LEFT = "x-ms-ratelimit-remaining-subscription-reads"
# What many apps share is asked for often, so it stays among the replies that were last used.
_MOST_REMEMBERED = 256

Value = TypeVar("Value")

_ADVICE = {
    401: "Run `az login` again.",
    403: "The Reader role on it is enough.",
    404: "Check the name, the resource group and --subscription.",
    429: "Azure is throttling requests; try again shortly.",
}


class RequestError(InputError):
    """A request that Azure refused or did not answer."""

    def __init__(self, cause: str, detail: str, status: int | None = None) -> None:
        super().__init__(f"{cause}: {detail}")
        # Without Azure's own words, such as "Azure answered 403 (AuthorizationFailed)".
        self.cause = cause
        self.status = status


class AbsentError(NotFoundError):
    """A request that Azure answered with 404."""

    def __init__(self, cause: str, detail: str, code: str | None) -> None:
        super().__init__(f"{cause}: {detail}", code)
        self.cause = cause


class Connection(NamedTuple):
    subscription: str
    endpoint: str
    timeout_seconds: float
    # Takes a request and the SDK's options, and returns the response.
    send: Callable[..., Any]


def connect(cli_ctx: Any, subscription: str | None) -> Connection:
    """Return the way to az's active cloud, for this subscription or else the current one."""
    from azure.cli.core.commands.client_factory import get_mgmt_service_client, get_subscription_id
    from azure.mgmt.appcontainers import ContainerAppsAPIClient

    subscription = subscription or get_subscription_id(cli_ctx)
    client = get_mgmt_service_client(cli_ctx, ContainerAppsAPIClient, subscription_id=subscription)
    # Version 2.0.0 has only the private method, and the newest only the public one.
    send = getattr(client, "send_request", None) or client._send_request
    endpoint = cli_ctx.cloud.endpoints.resource_manager.rstrip("/")
    return Connection(subscription, endpoint, _timeout_of(cli_ctx), send)


class Arm:
    """The client of one subscription. Any number of threads may share it."""

    def __init__(self, cli_ctx: Any, subscription: str | None = None) -> None:
        self._connection = connect(cli_ctx, subscription)
        self.subscription = self._connection.subscription
        self._slots, self._budget, self._lock = BoundedSemaphore(AT_ONCE), ReadBudget(), Lock()
        self._remembered: OrderedDict[str, Future[Any]] = OrderedDict()
        self._is_optional = True
        # The client for reads that may fail. It gives up sooner, and shares its replies.
        self.optional: Arm = copy.copy(self)
        self.optional.optional = self.optional
        self._is_optional = False

    def once(self, key: str, read: Callable[[], Value]) -> Value:
        """Return what `read` gives. All who ask with one key share one call, and its error."""
        mine = Future[Value]()
        with self._lock:
            outcome: Future[Value] = self._remembered.setdefault(key, mine)
            self._remembered.move_to_end(key)
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.popitem(last=False)
        if outcome is mine:
            settle(read, mine)
        return result_of(outcome)

    def get(
        self,
        path: str,
        api_version: str = API_VERSION,
        query: Json | None = None,
        keep: bool = True,
    ) -> Json:
        """Return the reply. One that is too large to hold on to is read with `keep` off."""
        parameters = urlencode(
            {"api-version": api_version, **(query or {})}, safe="$", quote_via=quote
        )
        url = f"{self._connection.endpoint}{path}?{parameters}"
        return self._fetch(url) if keep else self._request(url)

    def get_all(
        self, path: str, api_version: str = API_VERSION, query: Json | None = None
    ) -> list[Json]:
        """Return the items of all the pages of a list."""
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
            if _origin(link) != _origin(self._connection.endpoint):
                raise InputError(f"The next page of {path} is on another host; it was not read.")
            if link in followed:
                raise InputError(f"The pages of {path} lead in a circle.")
            followed.add(link)
            page = self._fetch(link)
        raise InputError(f"{path} has more than the limit of {MOST_PAGES:,} pages.")

    def _fetch(self, url: str) -> Json:
        request = partial(self._request, url)
        # It takes a thread of its own, since on Windows Ctrl-C does not interrupt a socket.
        return started(partial(self.once, url, request) if self._is_optional else request)()

    def _request(self, url: str) -> Json:
        timeout = self._connection.timeout_seconds
        patience = {"read_timeout": 4 * timeout}
        if self._is_optional:
            patience = {
                "retry_connect": 1,
                "retry_read": 1,
                "connection_timeout": timeout,
                "read_timeout": timeout,
            }
        try:
            with self._slots:
                self._budget.spend()
                response = self._connection.send(
                    HttpRequest("GET", url),
                    permit_redirects=False,
                    raw_response_hook=self._before_retry,
                    **patience,
                )
        except AzureError as error:
            slow = "timed out" in str(error).lower()
            cause = "The request to Azure timed out" if slow else "Cannot reach Azure"
            raise RequestError(cause, _one_line(error)) from None
        if response.status_code != 200:
            raise _refusal(response)
        document = _document(response)
        if not isinstance(document, dict):
            raise InputError(f"Azure's reply for {urlsplit(url).path} is not a JSON object.")
        return document

    def _before_retry(self, exchange: Any) -> None:
        """Announce a wait. Keep the SDK from a long one, and from the POST that it sends on 409."""
        response = exchange.http_response
        if (left := str(response.headers.get(_READS_LEFT))).isdecimal():
            self._budget.lower_to(int(left))
        if response.status_code < 400:
            return
        try:
            wait = RetryPolicy().get_retry_after(exchange) or 0
        except (TypeError, ValueError):
            raise _refusal(response) from None
        if response.status_code == 409 or wait > _LONGEST_RETRY_AFTER_SECONDS:
            raise _refusal(response)
        progress.announce_wait(wait)


def cause_of(error: PlanError) -> str:
    """Return why a read gave nothing, for the middle of a sentence."""
    return error.cause if isinstance(error, RequestError | AbsentError) else str(error).rstrip(".")


def permission_for(error: PlanError, permission: str) -> str | None:
    """Return the permission that a read takes, unless Azure let the read through."""
    return permission if isinstance(error, RequestError | AbsentError) else None


def gap_of(subject: str, error: PlanError, permission: str) -> "Gap":
    from ..definition.observed import Gap

    return Gap(subject, cause_of(error), permission_for(error, permission))


def quoted_literal(text: str) -> str:
    """Return the text as a string of an OData filter."""
    return "'" + text.replace("'", "''") + "'"


def _timeout_of(cli_ctx: Any) -> float:
    text = str(cli_ctx.config.get("scaleplan", "timeout", DEFAULT_TIMEOUT_SECONDS))
    try:
        return max(0.001, parse_duration(text))
    except UsageError as error:
        raise UsageError(f"The setting scaleplan.timeout: {error}") from None


def _document(response: Any) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _refusal(response: Any) -> PlanError:
    status, document = response.status_code, _document(response)
    # Azure Monitor leaves out the outer object.
    code, message = (dig(dig(document, "error") or document, key) for key in ("code", "message"))
    said = _one_line(message or f"GET {urlsplit(response.request.url).path} failed").rstrip(".")
    advice = _ADVICE.get(status, "Try again shortly." if status >= 500 else "")
    cause = f"Azure answered {status} ({_one_line(code)})" if code else f"Azure answered {status}"
    detail = f"{said}. {advice}".strip()
    if status == 404:
        return AbsentError(cause, detail, code)
    return RequestError(cause, detail, status)


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc.removesuffix(":443")


def _one_line(text: Any) -> str:
    return " ".join(str(text).split())
