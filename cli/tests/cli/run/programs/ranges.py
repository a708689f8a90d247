"""Names its phases with PyPI's ittapi, the first of them before it starts Level Zero."""

import ittapi
from fill import fill


@ittapi.task
def decorated():
    fill(200)


with ittapi.task("outer", domain="model"):
    fill(100)
    decorated()
    with ittapi.event("event"):
        fill(300)
fill(400)
