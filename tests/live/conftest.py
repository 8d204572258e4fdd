from dev.in_process import cloud  # noqa: F401
