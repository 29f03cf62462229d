"""Notebooks and editors read signatures, which evaluates their annotations."""

import inspect
import pkgutil
from importlib import import_module

import pytest

import eigenlens.api


@pytest.mark.parametrize(
    "name", [each.name for each in pkgutil.iter_modules(eigenlens.api.__path__)]
)
def test_annotations_name_nothing_that_only_the_type_checker_imports(name):
    module = import_module(f"eigenlens.api.{name}")
    classes = [each for each in vars(module).values() if inspect.isclass(each)]
    functions = [
        function
        for owner in (module, *classes)
        for _, function in inspect.getmembers(owner, inspect.isfunction)
        if function.__module__ == module.__name__
    ]
    for function in functions:
        assert "return" in inspect.get_annotations(function) or function.__name__.startswith("__")
