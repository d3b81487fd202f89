"""Reaching the fields of an object's parts by their own names, as in `run.path`."""

from typing import Generic, TypeVar, cast

Field = TypeVar("Field")


class Shortcut(Generic[Field]):
    """An attribute that reads the field of its own name from a `part`."""

    def __init__(self, part: str) -> None:
        self.part = part

    def __set_name__(self, owner: type, name: str) -> None:
        self.field = name
        self.__doc__ = f"Short for ``{self.part}.{name}``."

    def __get__(self, whole: object, owner: type) -> Field:
        if whole is None:
            return cast(Field, self)
        return cast(Field, getattr(getattr(whole, self.part), self.field))
