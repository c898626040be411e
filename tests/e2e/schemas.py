"""Validators for the JSON Schemas. Only the tests on the simulated device need the library."""

import functools
import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "schemas"


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def closed(schema):
    """The schema, changed to refuse any field that it does not list."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def validator(schema):
    import jsonschema_rs

    return jsonschema_rs.validator_for(schema, retriever=lambda uri: load(Path(uri).stem))


@functools.cache
def strict(name):
    return validator(closed(load(name)))
