"""Writes the proposals of an answer as --emit asks: as a scale block, or as one patch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..definition.changes import Proposed
from ..definition.errors import InputError, UsageError
from ..results.common import Answer
from ..simulation import progress
from .flags import Options
from .selection import file_options

if TYPE_CHECKING:
    from ..iac.patching.patch import Sources


def require_files(options: Options) -> None:
    """Refuse a patch with nothing to patch, before any time is spent on a proposal."""
    paths = _paths(options)
    if options.emit == "patch" and (not paths or "-" in paths):
        raise UsageError(
            "--emit patch needs --file with the path of the app's source. Without it, use "
            "--emit yaml, bicep or terraform."
        )


def emitted(cli_ctx: Any, options: Options, answer: Answer[Any]) -> Answer[Any]:
    """Return the answer with the text in its `snippet`, unless it has no proposal."""
    if not (options.emit and answer.proposals):
        return answer
    if options.emit != "patch":
        from ..iac.snippets import snippet

        text = snippet(*answer.proposals[0], options.emit)
        return replace(answer, result={**answer.result, "snippet": text})
    from ..iac.patching.patch import Sources

    progress.announce("Patching")
    sources = Sources(
        paths=_paths(options),
        parameters=options.parameters,
        options=file_options(cli_ctx, options),
        as_job=options.job,
        exclude=options.exclude,
    )
    quotas = [set(quota["apps"]) for quota in answer.result.get("quotas", ())]
    diff, omissions = _patch(answer.proposals, sources, quotas)
    # A patch that leaves an app out never ends with exit code 0.
    is_partial = omissions or (answer.omissions and not answer.failed)
    return replace(
        answer,
        result={**answer.result, "snippet": diff},
        omissions=[*answer.omissions, *omissions],
        error_code=answer.error_code or (InputError.exit_code if is_partial else None),
    )


def _paths(options: Options) -> Sequence[str]:
    return [options.file] if options.file else options.files


def _patch(
    proposals: Sequence[Proposed], sources: "Sources", quotas: Sequence[set[str]]
) -> tuple[str, list[str]]:
    """Return the diff and what it leaves out. The apps of one quota are patched all or none."""
    from ..iac.patching.patch import patch_of

    patch = patch_of(proposals, sources)
    omissions = ["\n".join(filter(None, [it.message, it.snippet])) for it in patch.unplaced]
    left_out = {item.name for item in patch.unplaced}
    held = set(left_out)
    for _ in quotas:
        held = held.union(*(apps for apps in quotas if apps & held))
    if held == left_out:
        return patch.diff, omissions
    from ..iac.snippets import source_snippet

    for item in proposals:
        name = item.current.resource.mention
        if name in held - left_out and item.current != item.proposed:
            message = f"{name} is not patched, as it shares a quota with an app that is not."
            omissions.append("\n".join(filter(None, [message, source_snippet(item)])))
    rest = [item for item in proposals if item.current.resource.mention not in held]
    diff, further = _patch(rest, sources, quotas)
    return diff, [*omissions, *further]
