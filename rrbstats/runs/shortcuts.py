"""Reaching the fields of an object's parts by their own names, as in `run.path` and `Run(path=...)`."""

from dataclasses import fields, replace
from functools import wraps
from typing import Any, Generic, TypeVar, cast

Field = TypeVar("Field")
Class = TypeVar("Class", bound=type[Any])


class Shortcut(Generic[Field]):
    """An attribute that reads a `field` of a `part`; by default the field of its own name."""

    def __init__(self, part: str, field: str = "") -> None:
        self.part, self.field = part, field

    def __set_name__(self, owner: type, name: str) -> None:
        self.field = self.field or name
        self.__doc__ = f"Short for ``{self.part}.{self.field}``."

    def __get__(self, whole: object, owner: type) -> Field:
        if whole is None:
            return cast(Field, self)
        return cast(Field, getattr(getattr(whole, self.part), self.field))


def taking_shortcuts(cls: Class) -> Class:
    """Let a dataclass's constructor, and so `dataclasses.replace`, take its shortcuts as keywords."""
    plain_init = cls.__init__
    shortcuts = {name: each for name, each in vars(cls).items() if isinstance(each, Shortcut)}
    empty_parts: dict[str, Any] = {each.name: each.default_factory for each in fields(cls)}

    @wraps(plain_init)
    def init(self: Any, **given: Any) -> None:
        for name in given.keys() & shortcuts.keys():
            shortcut = shortcuts[name]
            part = given.get(shortcut.part) or empty_parts[shortcut.part]()
            given[shortcut.part] = replace(part, **{shortcut.field: given.pop(name)})
        plain_init(self, **given)

    cls.__init__ = init
    return cls
