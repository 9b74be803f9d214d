"""The errors that a caller can put right."""

from typing import Literal

from storage.models import Request

Kind = Literal["invalid_request", "authentication", "authorization", "not_found", "conflict", "rate_limit"]


class ClientError(Exception):
    """We will not do what was asked. `kind` and `code` are the protocol's."""

    def __init__(
        self,
        kind: Kind,
        code: str,
        message: str,
        *,
        retry_after: float | None = None,
        request: Request | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.code = code
        self.retry_after = retry_after
        self.request = request


def invalid(message: str, code: str = "invalid_request") -> ClientError:
    return ClientError("invalid_request", code, message)


def no_such_request() -> ClientError:
    return ClientError("not_found", "request_not_found", "There is no such request.")


def already_terminal(request: Request) -> ClientError:
    return ClientError(
        "conflict", "already_terminal", f"The request is already {request.status}.", request=request
    )
