"""The HTML page for 100,000 cases with long texts: what it adds to `check`, its size, and how soon it opens."""

import sys
import tempfile
from pathlib import Path

from timing import evalgate, race, table
from workload import Workload

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
import browsers

# Milliseconds from the start of navigation until the page has loaded, and for one search until it is laid out.
OPENING = "Math.round(performance.getEntriesByType('navigation')[0].loadEventEnd)"
SEARCHING = """(() => {
  const started = performance.now(), box = document.querySelector("input");
  box.value = "reason 77";
  box.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;
  return Math.round(performance.now() - started);
})()"""


class LongTexts(Workload):
    """Every text has 2 KB. Those of the first ids, which are the ones that a report lists, have 30 KB."""

    def __init__(self):
        super().__init__(100_000, text_bytes=2000)

    def _identity(self, index, as_text=False):
        words = "word " * (6000 if index < 5000 else 400)
        return {"input": f"question {index // 5}", "output": f"answer {index} {words}"} if as_text else {}

    def results(self, arm):
        for row in super().results(arm):
            yield row | {"reason": row["reason"] * 15} if row["id"] < self.id(5000) else row


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = LongTexts().project(Path(temporary))
        page = folder / "report.html"
        jobs = {"`check`": evalgate(folder, "check"), "with the page": evalgate(folder, "check", "--output", page)}
        rows = [[name, timing, f"{timing.megabytes:,.0f} MB"] for name, timing in race(jobs, 3).items()]
        table(["Job", "Time", "Memory"], rows)
        rows = []
        for browser in filter(browsers.find, ("chromium", "firefox")):
            with browsers.launch(browser) as tab:
                tab.open(page)
                tab.settle()
                size, cases = f"{page.stat().st_size / 1e6:.1f} MB", len(tab.each("article", "1"))
                rows.append([browser, size, cases, f"{tab.value(OPENING)} ms", f"{tab.value(SEARCHING)} ms"])
        table(["Browser", "Page", "Listed cases", "Opens in", "A search"], rows)


if __name__ == "__main__":
    main()
