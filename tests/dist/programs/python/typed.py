"""A user's program for mypy, which reports each `type: ignore` that is not needed."""

import pti_rs


@pti_rs.range("double")
def double(number: int) -> int:
    return 2 * number


with pti_rs.profile(kernel=["gemm"]) as p, pti_rs.range("step"):
    result: int = double(1)
summary: pti_rs.Summary = p.summary()

double("text")  # type: ignore[arg-type]
pti_rs.profile(stalls="yes")  # type: ignore[arg-type]
pti_rs.profil()  # type: ignore[attr-defined]
