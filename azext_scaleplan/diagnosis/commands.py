"""The commands that a diagnosis tells the user to run."""

from dataclasses import dataclass

from ..apply.shell import Shell, command_line
from ..definition.arm import API_VERSION
from ..definition.observed import Revision, SourceObservation
from ..definition.resource import Resource


@dataclass(frozen=True)
class Commands:
    resource: Resource
    shell: Shell

    def line(self, *argv: str) -> str | None:
        return command_line(argv, self.shell)

    def _on_app(self, *argv: str) -> str | None:
        address = self.resource.address
        where = ("-n", address.name, "-g", address.group, "--subscription", address.subscription)
        return self.line("containerapp", *argv, *map(str, where))

    def _on_environment(self, *argv: str) -> str | None:
        match (self.resource.environment_id or "").split("/"):
            case ["", _, subscription, _, group, _, _, _, name]:
                where = ("-n", name, "-g", group, "--subscription", subscription)
                return self.line("containerapp", "env", *argv, *where)
        return None

    def system_log(self) -> str | None:
        if self.resource.is_job:
            return self._on_environment("logs", "show", "--tail", "100")
        return self._on_app("logs", "show", "--type", "system", "--tail", "100")

    def own_log(self, revision: Revision) -> str | None:
        if self.resource.is_job:
            return self._on_app("job", "execution", "list", "-o", "table")
        return self._on_app("logs", "show", "--revision", str(revision.name), "--tail", "100")

    def usages(self) -> str | None:
        return self._on_environment("list-usages")

    def start(self) -> str | None:
        url = f"{self.resource.address.path}/start?api-version={API_VERSION}"
        return self.line("rest", "--method", "post", "--url", url)

    def revision(self, verb: str, revision: Revision) -> str | None:
        return self._on_app("revision", verb, "--revision", str(revision.name))

    def entities(self, seen: SourceObservation) -> str | None:
        assert seen.place is not None
        url = f"{seen.list_path}?api-version={seen.place.service.api_version}"
        return self.line("rest", "--url", url, "--query", "value[].name")

    def what_if(self, revision: Revision, *changes: str) -> str | None:
        """Return the what-if that shows a change's effect, and prints the update for it."""
        if revision.definition.resource is not self.resource or self.resource.superseded:
            return None  # An older revision cannot be changed.
        namespaces = [
            f"{key}={seen.place.holder.id or seen.place.holder.name}"
            for key, seen in revision.seen.items()
            if seen.place and seen.place.holder and seen.place.from_flag
        ]
        flags = ["--job"] if self.resource.is_job else []
        if namespaces:
            flags += ["--namespace", *namespaces]
        return self._on_app("scale-plan", "what-if", "--live", *changes, *flags)
