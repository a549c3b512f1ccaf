const FIRST_CASES = 8;

// A word matches where one starts, and a short one must be whole, so that "fr" does not find "from".
// Scripts without letter case often have no spaces either, and match anywhere.
function wordPattern(word) {
  const letter = "[\\p{Cased}\\p{Nd}]";
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const start = new RegExp(`^${letter}`, "u").test(word) ? `(?<!${letter})` : "";
  const end = word.length <= 3 && new RegExp(`${letter}$`, "u").test(word) ? `(?!${letter})` : "";
  return new RegExp(start + escaped + end, "iu");
}

// An id finds that case alone, and a slice's value finds that slice. Anything else is words of the texts.
function searched(cases, query) {
  if (query === "") return cases;
  const byId = cases.filter((each) => each.id === query);
  if (byId.length) return byId;
  const bySlice = cases.filter((each) => each.values.slice(1).flat().includes(query.toLowerCase()));
  if (bySlice.length) return bySlice;
  const patterns = query.split(/\s+/).map(wordPattern);
  return cases.filter((each) => patterns.every((pattern) => pattern.test(each.text)));
}

function setUpCases(list) {
  const box = list.querySelector("input");
  const filters = [...list.querySelectorAll("select")];
  const more = list.querySelector("button");
  const cases = [...list.querySelectorAll("article")].map((node) => ({
    node,
    id: node.dataset.id,
    values: JSON.parse(node.dataset.values),
    text: [...node.querySelectorAll("dd > p, .whole")].map((part) => part.textContent).join("\n"),
  }));
  let showsAll = false;

  // An option's value starts with "=", so that an empty cell can be chosen too.
  const passesFilters = (each) =>
    filters.every((filter, index) => !filter.value || each.values[index].includes(filter.value.slice(1)));

  function tally(found, matching, query) {
    if (!found.length) return `“${query}” is not listed here, as an id or in a text. The note below says which cases are.`;
    if (!matching.length) return "No listed case is in this choice. Set the filters to “all” to see more.";
    const isKindAlone = !query && filters.slice(1).every((filter) => !filter.value);
    const total = Number(filters[0].selectedOptions[0].dataset.total);
    if (isKindAlone && total > matching.length) return `${matching.length} of these ${total.toLocaleString("en")} cases are listed`;
    return `${matching.length} of ${cases.length} listed cases`;
  }

  function update() {
    const query = box.value.trim();
    const found = searched(cases, query);
    const matching = found.filter(passesFilters);
    const places = new Map(matching.map((each, place) => [each, place]));
    for (const each of cases) {
      each.node.hidden = !places.has(each);
      each.node.classList.toggle("later", !showsAll && places.get(each) >= FIRST_CASES);
    }
    more.hidden = showsAll || matching.length <= FIRST_CASES;
    more.textContent = `Show all ${matching.length}`;
    list.querySelector("output").value = tally(found, matching, query);
  }

  list.addEventListener("input", update);
  list.addEventListener("change", update);
  more.addEventListener("click", () => {
    const next = list.querySelector(".later");
    showsAll = true;
    update();
    // The button is gone, so the keyboard goes on from the first case that it revealed.
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  });
  // After Back, a browser refills the controls once the page has loaded, and sends no event for it.
  addEventListener("pageshow", () => setTimeout(update));
  list.querySelector(".controls").hidden = false;
  update();
}

// A table that is wider than the screen says so, and only then takes a stop of the Tab key.
const overflows = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const scrolls = target.scrollWidth > target.clientWidth;
    target.tabIndex = scrolls ? 0 : -1;
    target.previousElementSibling.hidden = !scrolls;
  }
});

document.querySelectorAll(".cases").forEach(setUpCases);
document.querySelectorAll(".scroll").forEach((table) => overflows.observe(table));
