"""The flags that read what an app is doing, or has done."""

from .flag import LOADED, Flag

FLAGS = {
    "Live": [
        Flag(
            "--measured",
            "The Replicas metric as `az monitor metrics list` saved it, to compare the model with "
            "over the time of --load.",
            commands=LOADED,
        ),
    ]
}
