"""Our values as Pydantic types. Only Pydantic's own calls import this, so it is no dependency."""

from functools import cache
from typing import Any

import msgspec
from pydantic_core import CoreSchema, SchemaSerializer, core_schema

_AS_JSON = core_schema.plain_serializer_function_ser_schema(lambda value: value.to_dict())
SERIALIZER = SchemaSerializer(core_schema.any_schema(serialization=_AS_JSON))


def schema(kind: type) -> CoreSchema:
    def validate(value: object) -> object:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None

    return core_schema.no_info_plain_validator_function(validate, serialization=_AS_JSON)


def json_schema(kind: type) -> dict[str, Any]:
    """With its definitions written out in place, since Pydantic refuses references that it did not make."""
    (root,), definitions = _components(kind)

    def expand(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [expand(each, within) for each in part]
        if not isinstance(part, dict):
            return part
        if name := part.get("$ref"):
            return {"type": "object"} if name in within else expand(definitions[name], (*within, name))
        return {key: expand(each, within) for key, each in part.items()}

    return dict(expand(root, ()))


@cache
def _components(kind: type) -> tuple[tuple[dict[str, Any], ...], dict[str, Any]]:
    return msgspec.json.schema_components([kind], ref_template="{name}")
