// Opens every fold, and returns what a reader could not read or reach.
(async () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const faults = [];
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");

  for (const table of document.querySelectorAll(".scroll")) {
    const scrolls = table.scrollWidth > table.clientWidth;
    if (scrolls && (table.tabIndex < 0 || table.previousElementSibling.hidden)) faults.push("a table hides a part");
    if (scrolls && !table.querySelector(".heat")) faults.push(`a table scrolls: ${table.ariaLabel}`);
  }

  for (const figure of document.querySelectorAll("figure")) {
    const labels = [...figure.querySelectorAll("text")]
      .map((node) => ({ text: node.textContent, box: node.getBoundingClientRect() }))
      .filter(({ text, box }) => text && box.width);
    for (const [index, { text, box }] of labels.entries()) {
      if (box.height < 12) faults.push(`too small: ${text}`);
      if (box.left < 0 || box.right > width) faults.push(`off the screen: ${text}`);
      for (const { text: other, box: beside } of labels.slice(0, index)) {
        const across = Math.min(box.right, beside.right) - Math.max(box.left, beside.left);
        const down = Math.min(box.bottom, beside.bottom) - Math.max(box.top, beside.top);
        if (across > 0 && down > 4) faults.push(`overprinted: ${text} and ${other}`);
      }
    }
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    const node = texts.currentNode;
    if (node.parentElement.closest("script, svg, .later")) continue;
    for (const word of node.data.matchAll(/(?<!\S)\w{2,20}(?!\S)/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) faults.push(`cut in two: ${word[0]}`);
    }
  }
  return faults;
})()
