"""Finds the temperatures of a plate with one hot edge, by Jacobi's method on dpnp.

Each step measures how much the plate has changed. By default it does that on the host, which is
the fault that docs/tuning.md finds.
"""

import argparse

import dpnp
import numpy


def sweep(plate: dpnp.ndarray) -> dpnp.ndarray:
    following = plate.copy()
    around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
    following[1:-1, 1:-1] = around / 4
    return following


def change_on_host(difference: dpnp.ndarray) -> float:
    values = dpnp.asnumpy(difference)
    return float(numpy.sqrt(sum(value * value for value in values.flat)))


def change_on_device(difference: dpnp.ndarray) -> dpnp.ndarray:
    return dpnp.sqrt(dpnp.sum(difference * difference))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on-device", action="store_true", help="measure the change on the GPU")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--steps", type=int, default=40)
    options = parser.parse_args()
    measure = change_on_device if options.on_device else change_on_host

    plate = dpnp.zeros((options.size, options.size), dtype="float32")
    plate[0] = 100
    changes = []
    for _ in range(options.steps):
        following = sweep(plate)
        changes.append(measure(following - plate))
        plate = following
    print(f"The last step changed the plate by {float(changes[-1]):.2f}")


if __name__ == "__main__":
    main()
