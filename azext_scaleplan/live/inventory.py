"""Fetches many apps and jobs. One that fails does not stop the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..definition.environment import Environment
from ..definition.errors import InputError, NotFoundError, PlanError
from ..definition.inventory import Inventory, Unread
from ..definition.reader import read_definition
from ..definition.resource import Address, Resource
from .client import Arm
from .environment import fetch_quota
from .resources import fetch_resource, find_resource, listed_resource, only_one
from .threads import attempt_each, side_by_side

if TYPE_CHECKING:
    from ..definition.observed import Observation
    from ..definition.places import Namespaces

# Past this many, listing takes fewer of the 250 requests that ARM allows at once.
_MOST_FETCHED_SINGLY = 25
# Each observation reads side by side itself.
_OBSERVED_AT_ONCE = 8


class Estate:
    """The subscriptions that the login can read."""

    def __init__(self, cli_ctx: Any) -> None:
        self._cli_ctx = cli_ctx
        self._arms: dict[str | None, Arm] = {}

    def arm(self, subscription: str | None) -> Arm:
        """Return the one client of a subscription, or of the current one."""
        if subscription not in self._arms:
            arm = Arm(self._cli_ctx, subscription)
            self._arms[subscription] = self._arms[arm.subscription] = arm
        return self._arms[subscription]

    def _placed(self, address: Address) -> Address:
        return replace(address, subscription=self.arm(address.subscription).subscription)

    def _list(self, scope: Address) -> list[Any]:
        return self.arm(scope.subscription).get_all(scope.path)

    def everything(self, group: str | None, jobs_only: bool) -> Inventory:
        """Fetch the apps and jobs of a resource group, or of the subscription."""
        kinds = (True,) if jobs_only else (False, True)
        scopes = [self._placed(Address(None, group, None, is_job)) for is_job in kinds]
        found = Inventory()
        for scope, documents in zip(scopes, attempt_each(self._list, scopes), strict=True):
            if isinstance(documents, PlanError):
                # The apps were listed, so the group exists: this cloud has no jobs.
                if not (isinstance(documents, NotFoundError) and scope is not scopes[0]):
                    found.unread.append(Unread(scope.path, documents))
                continue
            for document in documents:
                try:
                    found.resources.append(listed_resource(document, scope))
                except InputError as error:
                    found.unread.append(Unread(str(document.get("id") or scope.path), error))
        return found

    def fetch(
        self, addresses: Sequence[Address], or_job: bool = False
    ) -> list[Resource | PlanError]:
        """Return each resource, or why it was not read, in the same order.

        With `or_job`, the addresses are names that a user typed, which may be those of jobs.
        """
        addresses = [self._placed(address) for address in addresses]
        if or_job:
            return attempt_each(lambda it: find_resource(self.arm(it.subscription), it), addresses)
        counts = Counter(_scope(address) for address in addresses)
        scopes = {_scope(item) for item in addresses if item.name and not item.group}
        scopes |= {scope for scope, count in counts.items() if count > _MOST_FETCHED_SINGLY}
        lists = dict(zip(scopes, attempt_each(self._list, scopes), strict=True))
        by_name: dict[tuple[Address, str], list[Any]] = {}
        for scope, documents in lists.items():
            for document in documents if isinstance(documents, list) else ():
                by_name.setdefault((scope, str(document.get("name")).lower()), []).append(document)

        def one(address: Address) -> Resource:
            scope = _scope(address)
            alike = by_name.get((scope, str(address.name).lower()), [])
            if not address.revision and isinstance(lists.get(scope), list):
                if not address.group:
                    return listed_resource(only_one(alike, address), address)
                for document in alike:
                    if str(document.get("id")).lower() == address.path.lower():
                        return listed_resource(document, address)
            return fetch_resource(self.arm(address.subscription), address)

        return attempt_each(one, addresses)

    def quotas(self, resources: Sequence[Resource]) -> list[Environment]:
        """Return the environment of each resource. One that several share is read once."""
        arms = [self.arm(item.address.subscription).optional for item in resources]
        return side_by_side(
            partial(fetch_quota, *pair) for pair in zip(arms, resources, strict=True)
        )

    def observations(
        self, resources: Sequence[Resource], namespaces: "Namespaces"
    ) -> "list[Observation | None]":
        """Return what each resource is doing, or None for a job that is not event-driven."""
        from .observation import observe, present_moment

        now = present_moment()

        def one(arm: Arm, resource: Resource) -> "Observation | None":
            if resource.other_trigger:
                return None
            return observe(arm, read_definition(resource), namespaces, now)

        arms = [self.arm(item.address.subscription).optional for item in resources]
        tasks = (partial(one, *pair) for pair in zip(arms, resources, strict=True))
        return side_by_side(tasks, _OBSERVED_AT_ONCE)


def _scope(address: Address) -> Address:
    return Address(address.subscription, is_job=address.is_job)
