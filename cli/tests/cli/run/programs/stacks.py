"""Fills device memory from many kinds of frame. Usage: stacks.py HELPER_LIBRARY.

It prints the stack that Python itself sees at each fill, as JSON, by the size of the fill.
"""

# ruff: noqa: S102

import asyncio
import json
import os
import sys
import threading
from ctypes import CDLL, PyDLL

# Calls to the first release the interpreter's lock, and calls to the second keep it.
released, held = CDLL(sys.argv[1]), PyDLL(sys.argv[1])
stacks = {}
lock = threading.Lock()


def here():
    """Notes the caller's stack, and gives a size that no other fill has."""
    frames, frame = [], sys._getframe(1)
    while frame:
        name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
        file = os.fsencode(frame.f_code.co_filename).decode(errors="replace")
        frames.append([name, file, frame.f_lineno])
        frame = frame.f_back
    with lock:
        stacks[len(stacks) + 1] = frames
        return len(stacks)


def fill(library=released):
    library.fill(here())


class Model:
    def __init__(self):
        fill()

    @property
    def weights(self):
        return sorted(
            [1, 2],
            key=lambda _: fill(held) or 0,
        )


def generator():
    for _ in range(2):
        yield fill()
        try:
            raise ValueError
        except ValueError:
            yield from [fill() for _ in range(2)]


async def coroutine(depth):
    await asyncio.sleep(0)
    return await coroutine(depth - 1) if depth else fill()


def recurse(depth):
    return recurse(depth - 1) if depth else fill()


def repeat():
    """Runs often enough for the interpreter to specialise the calls."""
    for _ in range(40):
        Model()


def while_another_thread_has_the_lock():
    released.fill_while_held(here())


def hold_the_lock():
    released.await_fill()
    held.hold()


def together(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Name(str):
    """A string whose characters do not lie in the object itself."""


released.start()
repeat()
assert Model().weights
list(generator())
asyncio.run(coroutine(2))
recurse(30)
# Each code object is freed before the next, which may get its address.
names = [("größe", "é.py"), ("функция", "\udcff.py"), ("𠮷", "𠮷.py"), ("f", "a"), ("f", "b")]
for number, (name, file) in enumerate(names * 4):
    source = (
        "\n" * (number * 100) + f"def {name}():\n" + "\n" * (number * 20) + f" fill()\n{name}()"
    )
    exec(compile(source, file, "exec"), {"fill": fill})
exec(compile("fill()", "", "exec").replace(co_filename=Name("subclass.py")))
together(repeat, repeat, repeat)
together(while_another_thread_has_the_lock, hold_the_lock)
print(json.dumps(stacks))
