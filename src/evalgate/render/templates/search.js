for (const list of document.querySelectorAll(".searchable")) {
  const [box, kind, count] = ["input", "select", "output"].map((tag) => list.querySelector(tag));
  const rows = [...list.querySelectorAll("tbody tr")].map((row) => ({
    row,
    text: [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase(),
  }));
  const filter = () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const { row, text } of rows) {
      const isOtherKind = kind.value !== "" && row.dataset.kind !== kind.value;
      row.hidden = isOtherKind || !words.every((word) => text.includes(word));
    }
    count.value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length} listed`;
  };
  list.addEventListener("input", filter);
  list.querySelector(".controls").hidden = false;
  filter();
}
