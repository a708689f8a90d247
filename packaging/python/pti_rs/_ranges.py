"""Ranges: the names that a program gives to its phases."""

import functools
import inspect
import sys
import threading
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast

from . import _library

_Function = TypeVar("_Function", bound=Callable[..., Any])

_DOMAIN = b"pti_rs"


class _Thread(threading.local):
    def __init__(self) -> None:
        # The ranges that this module has pushed in the library, outermost first.
        self.open: list[range] = []


_thread = _Thread()
_library.connect()


class range:
    """Names a block or, as a decorator, each call of a function.

    The range shows on its thread and over the GPU work that it launches, in a `profile` and under
    `pti-trace run`. That of a generator or coroutine function is open only while the function runs.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'a range needs a name, as in pti_rs.range("step"), and not {name!r}')
        self._name = name.replace("\0", "\\0").encode("utf-8", "backslashreplace")

    def __enter__(self) -> None:
        if library := _library.current:
            _thread.open.append(self)
            library.ptixRangePush(_DOMAIN, self._name)

    def __exit__(self, *exception: object) -> None:
        if library := _library.current:
            stack = _thread.open
            if stack and stack[-1] is self:
                stack.pop()
                library.ptixRangePop()
            else:
                # A thread's ranges nest, but those of tasks that take turns end in any order.
                _open(self._close())

    def __call__(self, function: _Function) -> _Function:
        """Return `function` with this range around each call."""
        if inspect.isasyncgenfunction(function):
            wrap = _around_async_generator
        elif inspect.iscoroutinefunction(function):
            wrap = _around_coroutine
        elif inspect.isgeneratorfunction(function):
            wrap = _around_generator
        else:
            wrap = _around_function
        return cast(_Function, functools.wraps(function)(wrap(self, function)))

    def _close(self) -> "list[range]":
        """Close this range and those that are open inside it. Return those, outermost first."""
        stack, inside = _thread.open, list[range]()
        while _library.current and self in stack:
            _library.current.ptixRangePop()
            if (last := stack.pop()) is self:
                break
            inside.insert(0, last)
        return inside


def _open(ranges: list[range]) -> None:
    for each in ranges:
        each.__enter__()


class _Call:
    """A call of a function that can be suspended. Its ranges are closed while it is."""

    def __init__(self, outer: range) -> None:
        self._outer = outer
        self._inside: list[range] = []

    @types.coroutine
    def run(self, steps: Any) -> Generator[Any, Any, Any]:
        """Do what `yield from steps` or `await steps` does."""
        resume, argument = steps.send, None
        while True:
            _open([self._outer, *self._inside])
            try:
                item = resume(argument)
            except StopIteration as stop:
                return stop.value
            finally:
                self._inside, argument = self._outer._close(), None
            try:
                resume, argument = steps.send, (yield item)
            except BaseException as error:  # noqa: BLE001 - it is passed on
                resume, argument = steps.throw, error


def _around_function(outer: range, function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with outer:
            return function(*args, **kwargs)

    return wrapper


def _around_generator(outer: range, function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from cast(Any, _Call(outer).run(function(*args, **kwargs))))

    return wrapper


def _around_coroutine(outer: range, function: Callable[..., Any]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        return await _Call(outer).run(function(*args, **kwargs))

    return wrapper


def _around_async_generator(outer: range, function: Callable[..., Any]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call, items = _Call(outer), function(*args, **kwargs)
        # Only the wrapper closes `items`. An event loop that knew of both would close both at once.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, None)
        step = items.asend(None)
        sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                item = await call.run(step)
            except StopAsyncIteration:
                return
            try:
                step = items.asend((yield item))
            except BaseException as error:  # noqa: BLE001 - it is passed on
                step = items.athrow(error)

    return wrapper
