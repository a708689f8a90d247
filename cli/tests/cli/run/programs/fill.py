"""Fills device memory through ctypes: in two workers of each sort, and then here."""

import multiprocessing
import struct
from ctypes import CDLL, byref, c_size_t, c_uint32, c_uint64, c_void_p

CONTEXT_DESC, QUEUE_DESC, DEVICE_MEMORY_DESC = 0xD, 0xE, 0x15

ze = CDLL("libze_loader.so.1")


def call(function, *arguments):
    assert function(*arguments) == 0, function.__name__


def create(function, *arguments):
    handle = c_void_p()
    call(function, *arguments, byref(handle))
    return handle


def description(stype):
    return struct.pack("I60x", stype)


def fill(size):
    call(ze.zeInit, 0)
    driver = create(ze.zeDriverGet, byref(c_uint32(1)))
    device = create(ze.zeDeviceGet, driver, byref(c_uint32(1)))
    context = create(ze.zeContextCreate, driver, description(CONTEXT_DESC))
    commands = create(ze.zeCommandListCreateImmediate, context, device, description(QUEUE_DESC))
    size, one = c_size_t(size), c_size_t(1)
    plain = description(DEVICE_MEMORY_DESC)
    memory = create(ze.zeMemAllocDevice, context, plain, size, one, device)
    call(ze.zeCommandListAppendMemoryFill, commands, memory, b"x", one, size, None, 0, None)
    call(ze.zeCommandListHostSynchronize, commands, c_uint64(-1))


if __name__ == "__main__":
    for method, size in [("fork", 100), ("fork", 200), ("spawn", 300), ("spawn", 400)]:
        worker = multiprocessing.get_context(method).Process(target=fill, args=[size])
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    fill(500)
