"""GET requests to Azure Resource Manager, with az's login and cloud.

az always imports its own azure-mgmt-appcontainers 2.0.0, whose models drop the cooldown, the
polling interval and rule identities, and which has no jobs. So the SDK client only carries raw
requests.
"""

from typing import Any
from urllib.parse import urlsplit

from azure.cli.core.commands.client_factory import get_mgmt_service_client, get_subscription_id
from azure.core.exceptions import ServiceRequestError, ServiceResponseError
from azure.core.rest import HttpRequest
from azure.mgmt.appcontainers import ContainerAppsAPIClient

from ..definition.arm import API_VERSION, Json, dig
from ..definition.errors import InputError, NotFoundError

MOST_PAGES = 10_000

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

    def get(self, path: str, api_version: str = API_VERSION) -> Json:
        return self._fetch(f"{self._endpoint}{path}?api-version={api_version}")

    def get_all(self, path: str) -> list[Json]:
        page = self.get(path)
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
        path = urlsplit(url).path
        try:
            response = self._send(HttpRequest("GET", url))
        except (ServiceRequestError, ServiceResponseError) as error:
            raise InputError(f"Cannot reach Azure: {_one_line(error)}") from None
        try:
            document = response.json()
        except ValueError:
            document = None
        status = response.status_code
        if status == 200 and isinstance(document, dict):
            return document
        if status == 200:
            raise InputError(f"Azure's reply for {path} is not a JSON object.")
        code, message = (dig(document, "error", key) for key in ("code", "message"))
        detail = _one_line(message or f"GET {path} failed").rstrip(".")
        advice = _ADVICE.get(status, "Try again shortly." if status >= 500 else "")
        text = f"Azure answered {status}{f' ({code})' if code else ''}: {detail}. {advice}"
        raise NotFoundError(text.strip(), code) if status == 404 else InputError(text.strip())


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc.removesuffix(":443")


def _one_line(text: Any) -> str:
    return " ".join(str(text).split())
