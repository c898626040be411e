"""A user's tests, for test_plugin.py to run. Those of the defective forms must fail."""

import contextlib
import os

import pytest
from kits import kit_named

forms = pytest.mark.parametrize("form", ["fixed", "defective"])


@pytest.fixture(scope="module", params=os.environ["KITS"].split())
def kit(request):
    return kit_named(request.param)


@forms
def test_handler(cufault, kit, form):
    errors = []

    def attempt():
        first = kit.full(1)
        return kit.first(first) + kit.first(kit.full(2))

    def compute():
        try:
            return attempt()
        except kit.error as error:
            errors.append(str(error) if form == "fixed" else error)
            return 3.0

    cufault.sweep(compute, adapters=kit.adapters)


@forms
def test_swallowed(cufault, kit, form):
    def compute():
        parts = []
        for value in 1, 2, 3:
            with contextlib.suppress(*([] if form == "fixed" else [kit.error])):
                parts.append(kit.full(value))
        return sum(map(kit.first, parts))

    cufault.sweep(compute, adapters=kit.adapters)


class Table:
    def __init__(self, kit, form):
        self.kit, self.form, self.keys, self.rows = kit, form, [], []

    def append(self):
        keys = list(self.keys) if self.form == "fixed" else self.keys
        keys.append(len(keys))
        rows = [*self.rows, self.kit.full(keys[-1])]
        content = dict(zip(keys, map(self.kit.first, rows), strict=True))
        self.keys, self.rows = keys, rows
        return content


@forms
def test_object(cufault, kit, form):
    cufault.sweep(Table.append, setup=lambda: Table(kit, form), adapters=kit.adapters)


@forms
def test_array(cufault, kit, form):
    result = kit.full(0)

    def compute():
        try:
            result[:] = kit.full(5)
        except kit.error:
            result[:] = 5
            result[7] = 5 if form == "fixed" else 0
        return {"rows": [result]}

    cufault.sweep(compute)
