"""Errors, in the shape that OpenAI's clients read."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from earmark.errors import AudioError, EnrolmentError, OptionError, ResultError, VoicesError

_STATUSES = ((EnrolmentError, 409), (AudioError | OptionError | ResultError | VoicesError, 400))


class Refusal(HTTPException):
    def __init__(self, status: int, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(status, message)
        self.param, self.code = param, code


def response_for(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = next((code for kind, code in _STATUSES if isinstance(error, kind)), 500), str(error)
    kind = "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    code = "doubtful" if isinstance(error, EnrolmentError) else getattr(error, "code", None)
    details = {"param": getattr(error, "param", None), "code": code}
    content = {"error": {"message": message.encode(errors="replace").decode(), "type": kind, **details}}
    headers = {429: {"Retry-After": "5"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse(content, status, headers)
