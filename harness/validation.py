"""Strict settings, with errors of one line."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from harness.errors import FlipbenchError, unknown


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from error
    return pattern


Regex = Annotated[str, AfterValidator(_compiles)]


def validated[Model: Strict](model: type[Model], values: object, where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
            problem = str(unknown("setting", place, model.model_fields))
        elif fault["type"] == "extra_forbidden":
            problem = f"unknown key '{place}'; remove it or correct its spelling"
        else:
            problem = f"{place}: " if place else ""
            problem += fault["msg"].removeprefix("Value error, ")
            if isinstance(fault["input"], str | int | float):
                problem += f" (found {fault['input']!r})"
        raise FlipbenchError(f"{where}: {problem}") from error
