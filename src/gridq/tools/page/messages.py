"""What the page's requests and answers have in common."""

from math import isfinite
from typing import Annotated, Self

import numpy as np
from flask import abort, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gridq.errors import InputError

# As text, since JavaScript's numbers stop being exact at 2^53.
Seed = Annotated[
    int,
    Field(ge=0, lt=2**63, strict=False, description="a seed is a whole number of up to 18 digits"),
]


class Request(BaseModel):
    """A field that a player fills in has a description, which is what a wrong value is told."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @classmethod
    def read(cls) -> Self:
        if not request.is_json:  # which another site's form cannot send
            abort(415, "send JSON")
        try:
            return cls.model_validate_json(request.get_data())
        except ValidationError as error:
            first = error.errors()[0]
            name, *inside = first["loc"] or ["request"]
            field = None if inside else cls.model_fields.get(str(name))
            raise InputError((field and field.description) or f"{name}: {first['msg']}") from error


def numbers(values: np.ndarray) -> list[float | None]:
    """Flat, with None where the agent has no opinion."""
    return [value if isfinite(value) else None for value in values.ravel().tolist()]
