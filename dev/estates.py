"""Builds the routes of a resource group whose workers take from the queues of one namespace."""

import re

from .running import METRICS, holder_id, metrics
from .samples import APPS, JOBS


def group_of(weeks, *others):
    """Serve a worker for each week, by its name. `others` are the routes of further apps."""
    routes, by_queue, path = {}, {}, holder_id() + METRICS
    for name, week in weeks.items():
        routes |= (own := week.routes(name))
        by_queue[name] = own[path]
    for other in others:
        routes |= other

    def of_namespace(request):
        entity = re.search(r"EntityName eq '([^']*)'", request.query.get("$filter", ""))
        return by_queue.get(entity and entity[1], metrics())(request)

    def listed(kind):
        return {"value": [routes[key] for key in routes if key.rpartition("/")[0] == kind]}

    return {**routes, path: of_namespace, APPS: listed(APPS), JOBS: listed(JOBS)}
