"""Faults that the user can fix. Each is one line that says what is wrong and what to do."""


class PlanError(Exception):
    """Base of the errors that end a command without a traceback."""

    exit_code = 1


class InputError(PlanError):
    """A file, a definition or an Azure reply that cannot be used."""


class UsageError(PlanError):
    """A flag that is missing, malformed or does not fit the app."""

    exit_code = 2


class NotFoundError(PlanError):
    """The named app, job or revision does not exist."""

    exit_code = 3

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code  # Azure's, which says what it is that does not exist.
