"""Names its phases with PyPI's ittapi."""

import ittapi
from fill import fill


@ittapi.task
def decorated():
    fill(200)


fill(50)
with ittapi.task("outer", domain="model"):
    fill(100)
    decorated()
    with ittapi.event("event"):
        fill(300)
fill(400)
