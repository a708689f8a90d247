"""The summary of a profile, as text and as the tables of a notebook."""

import html
import json
import sys
from collections.abc import Callable
from typing import Any

_MOST_ROWS = 10
# The other tables are folded away, unless they were asked for.
_UNFOLDED = ("trace", "findings", "devices", "idle", "kernels", "transfers", "ranges", "remarks")
# The cells of these are sentences, which are never cut.
_SENTENCES = ("findings", "remarks")
_SCALES = {
    "ns": ("ns", "µs", "ms", "s"),
    "bytes": ("B", "kB", "MB", "GB", "TB"),
    "bytes_per_s": ("B/s", "kB/s", "MB/s", "GB/s", "TB/s"),
}
# Stand-ins for the report's own signs. They are as wide, so the columns stay aligned.
_PLAIN = {"µ": "u", "…": "~"}
_ONE_LINE = "max-width:40em;overflow:hidden;text-overflow:ellipsis;white-space:nowrap"


class Summary:
    """What `pti-trace report` says of a profile. A notebook displays it as tables."""

    def __init__(self, text: str, tables: Callable[[], str | None], is_whole: bool) -> None:
        """`tables` gives the report as JSON, or None if the records are gone."""
        self._text = text.rstrip("\n")
        self._tables = tables
        self._is_whole = is_whole

    def __repr__(self) -> str:
        """Return the text, in characters that `print` can write to `sys.stdout`."""
        text, encoding = self._text, getattr(sys.stdout, "encoding", None) or "utf-8"
        for sign, plain in _PLAIN.items():
            if not sign.encode(encoding, "ignore"):
                text = text.replace(sign, plain)
        return text.encode(encoding, "backslashreplace").decode(encoding)

    def _repr_html_(self) -> str | None:
        if (document := self._tables()) is None:
            return None
        tables = json.loads(document)["tables"].items()
        sections = [_section(name, it, self._is_whole) for name, it in tables if it["rows"]]
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(sections)}</div>'


def _section(name: str, table: dict[str, Any], is_whole: bool) -> str:
    # A column with no title is only for scripts.
    columns = [column for column in table["columns"] if column["title"]]
    is_uncut = is_whole or name in _SENTENCES
    rows = table["rows"] if is_uncut else table["rows"][:_MOST_ROWS]
    columns = [it for it in columns if any(row[it["name"]] is not None for row in rows)]
    head = "".join(
        f'<th style="{_alignment(it["unit"])}">{_text(it["title"])}</th>' for it in columns
    )
    cells = ([_cell(row[it["name"]], it["unit"], is_uncut) for it in columns] for row in rows)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    title = table["title"]
    if len(rows) < len(table["rows"]):
        title += f" (the first {len(rows)} of {len(table['rows']):,})"
    return (
        f"<details{' open' if is_whole or name in _UNFOLDED else ''}>"
        f"<summary>{_text(title)}</summary>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></details>"
    )


def _cell(value: Any, unit: str, is_uncut: bool) -> str:
    if value is None:
        content = ""
    elif unit != "text":
        content = _text(_figure(value, unit)).replace(" ", "&nbsp;")
    elif is_uncut:
        content = _text(value)
    else:
        content = f'<div style="{_ONE_LINE}" title="{_text(value)}">{_text(value)}</div>'
    return f'<td style="{_alignment(unit)}">{content}</td>'


def _alignment(unit: str) -> str:
    return "text-align:left" if unit == "text" else "text-align:right"


def _text(text: str) -> str:
    """Make HTML that shows `text`, with the characters that cannot be printed spelt out."""
    if not text.isprintable():
        text = "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)
    return html.escape(text)


def _figure(value: float, unit: str) -> str:
    """Round to three digits, as the command line does."""
    if unit == "fraction":
        return f"{value:.1%}"
    if unit not in _SCALES:
        return f"{round(value):,}" if abs(value) >= 99.95 else f"{value:.3g}"
    names, step = _SCALES[unit], 0
    while value >= 999.5 and step + 1 < len(names):
        value, step = value / 1000, step + 1
    decimals = (value < 99.95) + (value < 9.995) if step else 0
    return f"{value:.{decimals}f} {names[step]}"
