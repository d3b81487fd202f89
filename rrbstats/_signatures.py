"""Keeping type hints out of what Shift-Tab shows, where they would push the docstring off the screen."""

import inspect
from collections.abc import Iterable
from typing import Any


def hide_type_hints(public: Iterable[Any]) -> None:
    """Do so for functions, and for classes with their methods. Type checkers read the source, and still see them."""
    for each in public:
        if inspect.isclass(each):
            methods = inspect.getmembers_static(each, inspect.isfunction)
            hide_type_hints(method for _, method in methods if method.__module__.startswith("rrbstats"))
        elif inspect.isfunction(each):
            parameters = inspect.signature(each).parameters.values()
            plain = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
            each.__dict__["__signature__"] = inspect.Signature(plain)
