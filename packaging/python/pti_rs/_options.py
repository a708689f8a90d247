"""Turns the keywords of `profile` into a request for the agent, by way of `pti-trace run`."""

import functools
from collections.abc import Iterable

from ._command import pti_trace

Texts = str | Iterable[str]


def request(**options: Texts | float | None) -> str:
    """Each keyword is an option of `pti-trace run`. Raise ValueError for what that refuses."""
    return _checked(tuple(word for item in options.items() for word in _arguments(*item)))


def has_view(views: Texts, name: str) -> bool:
    """Whether views that `request` has taken select this one."""
    listed = (views if isinstance(views, str) else ",".join(views)) or "all"
    return any(view.strip().lower() in (name, "all") for view in listed.split(","))


def _arguments(keyword: str, value: Texts | float | None) -> list[str]:
    option = "--" + keyword.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [option] if value else []
    if isinstance(value, str | int | float):
        return [f"{option}={value}"]
    texts = list(value)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{keyword} takes a string or several, and not {value!r}")
    return [f"{option}={text}" for text in texts]


@functools.lru_cache(maxsize=32)
def _checked(arguments: tuple[str, ...]) -> str:
    return pti_trace("run", "--embedded=request", *arguments, "--", "unused").text
