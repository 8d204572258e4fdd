"""Looks for the role that a rule's identity needs on its source."""

from urllib.parse import quote, unquote

from ..definition.arm import dig
from ..definition.errors import PlanError
from ..definition.observed import MissingRole
from ..definition.places import Role
from .client import Arm, quoted_literal
from .entities import UnreadError

_API_VERSION = "2022-04-01"
_PERMISSION = "Microsoft.Authorization/roleAssignments/read"


def missing_role(
    arm: Arm, principal: str | None, role: Role, holder_id: str, scope: str, label: str
) -> MissingRole | None:
    """Return the role that the principal lacks on `scope`, the holder or an entity in it."""
    if not principal:
        raise UnreadError("Azure lists no principal ID for the rule's identity")
    path = f"{quote(holder_id, '/()')}/providers/Microsoft.Authorization/roleAssignments"
    try:
        query = {"$filter": f"principalId eq {quoted_literal(principal)}"}
        listed = [dig(item, "properties") for item in arm.get_all(path, _API_VERSION, query)]
    except PlanError as error:
        raise UnreadError.of(error, _PERMISSION) from None
    held = {
        str(dig(item, "roleDefinitionId")).rpartition("/")[2].lower()
        for item in listed
        if str(dig(item, "principalId")).lower() == principal.lower()
        and _covers(str(dig(item, "scope")), scope)
    }
    if held & set(role.accepted):
        return None
    return MissingRole(principal, role.name, scope, label, len(held))


def _covers(assigned: str, scope: str) -> bool:
    """Return whether an assignment reaches the scope. Azure lists those on other entities too."""
    assigned = assigned.lower().rstrip("/")
    above_subscription = assigned.startswith("/providers/microsoft.management/")
    return above_subscription or f"{unquote(scope).lower()}/".startswith(f"{assigned}/")
