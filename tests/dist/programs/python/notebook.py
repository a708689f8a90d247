"""Runs cells in IPython: the one that is the argument, and then a profile of dpnp."""

import sys

import pandas
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

shell = InteractiveShell.instance()
shell.display_formatter.active_types = ["text/plain", "text/html"]


def run(cell):
    with capture_output() as captured:
        result = shell.run_cell(cell)
    result.raise_error()
    return captured.outputs


run(sys.argv[1])
run("x = dpnp.ones(4096, dtype='f4'); float((x * x).sum())")
run("""
import pti_rs
with pti_rs.profile() as p:
    for name in ["<b>step</b>", "NA", "-1"]:
        with pti_rs.range(name):
            float((x * x).sum())
""")

[shown] = run("display(p.summary())")
profile = shell.user_ns["p"]
text, html = shown.data["text/plain"], shown.data["text/html"]
assert text == str(profile.summary()), text
assert "<table>" in html and "&lt;b&gt;step&lt;/b&gt;" in html and "<b>" not in html, html
assert "reduction" in html and "&lt;float" in html, html

frame = profile.to_pandas()
kernels = frame[frame.kind == "kernel"]
by_range = kernels.groupby("range").size()
assert set(by_range.index) == {"<b>step</b>", "NA", "-1"} and by_range.nunique() == 1, by_range
assert (kernels.duration_ns > 0).all() and kernels.bytes.isna().all(), kernels
# A float would round these to 256 ns.
assert (frame.unix_ns - frame.start_ns).nunique() == 1
for name, column in frame.select_dtypes("string").items():
    numbers = pandas.to_numeric(column.dropna(), errors="coerce")
    assert numbers.empty or numbers.isna().any(), f"{name} holds numbers as text"
assert (frame.duration_ns.dtype, frame.name.dtype) == ("Int64", "string"), frame.dtypes

run("with pti_rs.profile(views='kernels') as empty: pass")
assert (shell.user_ns["empty"].to_pandas().dtypes == frame.dtypes).all()

has_calls, has_note = (frame.kind == "runtime").any(), "SYCL had started" in text
print(f"SYCL calls: {has_calls}, a note on them: {has_note}")
