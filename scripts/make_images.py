"""Writes docs/images/ from the example's verdict. It needs Chromium, an emoji font and the dev extra."""

import sys
import tempfile
from pathlib import Path

import browsers
from markdown_it import MarkdownIt

from evalgate import api
from evalgate.render.html import render_html
from evalgate.render.markdown import render_markdown

PROJECT = Path(__file__).parent.parent
# Close to how GitHub shows a comment.
STYLE = """
:root { color-scheme: light dark; --line: light-dark(#d1d9e0, #3d444d); --panel: light-dark(#f6f8fa, #151b23) }
body { margin: 0; padding: 1px; background: light-dark(#fff, #0d1117); color: light-dark(#1f2328, #f0f6fc);
  font: 14px/1.5 -apple-system, "Segoe UI", "Noto Sans", Helvetica, Arial, sans-serif }
article { padding: 16px 16px 0; border: 1px solid var(--line); border-radius: 6px }
h2 { margin: 0 0 16px; padding-bottom: .3em; border-bottom: 1px solid var(--line); font-size: 1.5em }
p, table, details, ul, blockquote { margin: 0 0 16px }
code { padding: .2em .4em; border-radius: 6px; background: #818b982b;
  font: 85% ui-monospace, "DejaVu Sans Mono", monospace }
h2 code { padding: 0 .2em; font-size: inherit }
table { display: block; overflow: auto; border-collapse: collapse }
th, td { padding: 6px 13px; border: 1px solid var(--line) }
tr:nth-child(2n) { background: var(--panel) }
blockquote { padding: 8px 16px; border-left: 4px solid #9a6700 }
"""


def as_comment(markdown):
    body = MarkdownIt("commonmark").enable("table").render(markdown).replace("[!WARNING]", "<b>Warning</b><br>")
    return f'<!doctype html><meta charset="utf-8"><style>{STYLE}</style><article>{body}</article>'


def main():
    if not browsers.find("chromium"):
        sys.exit("Chromium was not found. Put it on the PATH, or name it in CHROMIUM.")
    report = api.check(root=PROJECT, with_texts=True)
    pages = {"verdict": (as_comment(render_markdown(report)), 1012), "report": (render_html(report), 1200)}
    with browsers.launch("chromium") as tab, tempfile.TemporaryDirectory() as folder:
        for name, (html, width) in pages.items():
            page = Path(folder, f"{name}.html")
            page.write_text(html, "utf-8")
            tab.open(page, width=width)
            (PROJECT / f"docs/images/{name}.png").write_bytes(tab.screenshot(most_height=1400))


if __name__ == "__main__":
    main()
