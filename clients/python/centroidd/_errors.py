"""What can go wrong."""


class Error(Exception):
    """The base of this package's errors."""


class Unavailable(Error, ConnectionError):
    """The daemon is not running, or has closed the connection."""


class Timeout(Error, TimeoutError):
    """Nothing came in time. The client is still usable."""


class Refused(Error):
    """The daemon turned a request down. `code` says why, such as "bad_config" or "denied"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
