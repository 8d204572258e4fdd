"""The flags that say what `propose` may change, and how to print it."""

from .flag import FlagGroup, choice, switch


class ProposalFlags(FlagGroup):
    title = "Proposal"

    allow_lower_min = switch("Let the proposal lower the minimum.", ("propose",))
    allow_new_rules = switch(
        "Let the proposal add or move cron rules that warm replicas before a recurring rush.",
        ("propose",),
    )
    flags_only = switch(
        "Propose only changes that the flags of `az containerapp update` can carry.", ("propose",)
    )
    emit = choice(
        "Print the proposal for your own infrastructure code: a scale block, or a patch that "
        "`git apply` takes. review prints only a patch.",
        ("yaml", "bicep", "terraform", "patch"),
        ("propose", "review"),
    )
