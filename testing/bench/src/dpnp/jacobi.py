"""Times Jacobi sweeps over a small grid on the emulated GPU. Usage: jacobi.py WARM_UP SWEEPS.

Like the benchmark's client, it takes one turn at once and another for each line of input.
"""

import ctypes
import json
import os
import sys
import time

SIZE = 64
SWEEPS_BETWEEN_WAITS = 10
# Room for an `Operation` of the emulated GPU, which has 14.
OPERATION_WORDS = 64


def kernels_run() -> int:
    """Empties the emulated GPU's log, and counts the operations whose kind is 0."""
    take = ctypes.CDLL(None).emulatedGpuTakeOperation
    take.restype = ctypes.c_bool
    operation, count = (ctypes.c_uint32 * OPERATION_WORDS)(), 0
    while take(operation):
        count += operation[0] == 0
    return count


def main() -> None:
    warm_up, sweeps = map(int, sys.argv[1:])
    path = os.environ.get("BENCH_PROFILER")
    # The runtime looks for a tracing library as it starts.
    profiler = ctypes.CDLL(path) if path else None
    import dpctl
    import dpnp

    queue = dpctl.SyclQueue()
    if profiler:
        profiler.start()
    u = dpnp.zeros((SIZE, SIZE), dtype="f4", sycl_queue=queue)

    def run(count: int) -> int:
        """Returns the number of kernel records so far."""
        for sweep in range(1, count + 1):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
            if sweep % SWEEPS_BETWEEN_WAITS == 0:
                float(dpnp.sum(u * u))
        queue.wait()
        return profiler.flush() if profiler else 0

    run(warm_up)
    ran = kernels_run()
    while True:
        wall, thread = time.monotonic_ns(), time.thread_time_ns()
        recorded = run(sweeps)
        wall, thread = time.monotonic_ns() - wall, time.thread_time_ns() - thread
        launches = kernels_run()
        ran += launches
        if profiler and recorded != ran:
            sys.exit(f"{ran} kernels ran, and {recorded} were recorded")
        sample = {"wall_ns": wall / sweeps, "thread_ns": thread / sweeps, "kernels": ran}
        sample["launches"] = launches / sweeps
        print(json.dumps(sample), flush=True)
        if not sys.stdin.readline():
            return


if __name__ == "__main__":
    main()
