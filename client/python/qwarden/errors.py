"""Every fault carries a sentence for the user."""


class Error(Exception):
    """Base of the errors of this package."""


class Unavailable(Error):
    """The daemon is away, or cannot serve at present. This says nothing about any job."""


class Refused(Error):
    """The daemon answered with a fault; `status` is its HTTP status."""

    def __init__(self, sentence: str, status: int) -> None:
        super().__init__(sentence, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])
