"""`python -m pti_rs` prints the folder of the installed files."""

import argparse

from . import prefix

argparse.ArgumentParser(prog="python -m pti_rs", description=__doc__).parse_args()
print(prefix())
