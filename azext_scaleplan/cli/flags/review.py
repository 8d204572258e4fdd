"""The flags of `review` alone."""

from .flag import FlagGroup, path, switch


class ReviewFlags(FlagGroup):
    title = "Gate"

    baseline = path(
        "The files of --file as the main branch has them, to show what the change does to cost, "
        "waits and quota.",
        ("review",),
    )
    propose = switch("With --file, search for proposals even if the gate passes.", ("review",))
