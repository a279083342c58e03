"""An error as HTTP: its status, its sentence, and the fields that it is about."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vettorix import errors

UNUSABLE_RECORDS: Final = "The site cannot use its records. Its log says why."

# The first that fits.
_STATUSES: Final = (
    (errors.GateError, 403),
    (errors.InputError, 422),
    (errors.LimitError, 429),
    (errors.BusyError | errors.UngradableError | errors.ContractError, 409),
)
_QUOTATION: Final = re.compile(r' It said: ".*"')
_PLAIN: Final = {404: "There is nothing at this address.", 405: "This method is not allowed here."}


class ProblemError(Exception):
    """What the client is told. `faults` holds a cause for each field that is wrong."""

    def __init__(
        self,
        status: int,
        message: str,
        faults: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.message = status, message
        self.faults, self.headers = dict(faults or {}), dict(headers or {})

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        faults = [{"field": field, "cause": cause} for field, cause in self.faults.items()]
        return {"error": self.message, "faults": faults}


def invalid(faults: Mapping[str, str], status: int = 422) -> ProblemError:
    """Bad input."""
    return ProblemError(status, " ".join(faults.values()), faults)


def to_problem(error: Exception) -> ProblemError:
    """Any error that is raised on purpose."""
    if isinstance(error, ProblemError):
        return error
    if isinstance(error, HTTPException):
        status = error.status_code
        return ProblemError(status, _PLAIN.get(status, error.detail), headers=error.headers)
    if isinstance(error, RequestValidationError):
        causes = {str(each["loc"][-1]): each["msg"] for each in error.errors()}
        return invalid({field: f"{field}: {cause}." for field, cause in causes.items()})
    if isinstance(error, errors.StorageError):
        return ProblemError(503, UNUSABLE_RECORDS)
    # Their own texts name the operator's node, key or account.
    if isinstance(error, errors.UnconfirmedError):
        return ProblemError(
            503, "It is not mined yet. Send it again: it cannot be committed twice."
        )
    if isinstance(error, errors.NodeError):
        return ProblemError(503, "The chain did not answer, or the relay could not pay. Try later.")
    if isinstance(error, errors.ModelError):
        # A model is optional, so its absence or fault is not the site's failure.
        return ProblemError(424, _QUOTATION.sub("", str(error)))
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    headers = (
        {"Retry-After": str(error.retry_after)} if isinstance(error, errors.LimitError) else {}
    )
    return ProblemError(status, str(error), headers=headers)


@contextmanager
def blaming(field: str, status: int = 422) -> Iterator[None]:
    """Lay the bad input of a block at a field's door, unless the error knows a better one."""
    try:
        yield
    except errors.RulesError as error:
        paths = {f"{field}.{each.field}": each for each in error.faults}
        faults = {path.replace("rules.rules", "rules"): f"{each}." for path, each in paths.items()}
        raise invalid(faults) from None
    except errors.UnknownSymbolError as error:
        raise invalid({"rules.universe": str(error)}) from None
    except errors.IncompleteRoundsError as error:
        # Its own text names the server's files, and flags that a visitor does not have.
        cause = f"The site's prices do not cover {error.symbol} on {error.day}: {error.gap}."
        raise invalid({field: cause}) from None
    except errors.GateError as error:
        raise invalid({"payee": str(error)}, 403) from None
    except errors.InputError as error:
        raise invalid({field: str(error)}, status) from None
