"""The flags that say how to read a file of arrivals."""

from .flag import Flag

FLAGS: dict[str, list[Flag]] = {}
