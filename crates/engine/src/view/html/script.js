// @ts-check
// Filters and sorts the targets. The page reads well without it.
const [filter, verdict, order, shown] = ["filter", "verdict", "order", "shown"].map(
  (id) => /** @type {HTMLInputElement} */ (document.getElementById(id)),
);
const controls = /** @type {HTMLFormElement} */ (document.getElementById("controls"));
const list = /** @type {HTMLElement} */ (document.getElementById("targets"));
const targets = /** @type {HTMLElement[]} */ ([...list.children]);

/** @returns {void} */
function applyFilter() {
  const wanted = filter.value.toLowerCase();
  for (const target of targets) {
    const { path, rules, verdict: own } = target.dataset;
    target.hidden = !`${path} ${rules}`.toLowerCase().includes(wanted) || ![own, ""].includes(verdict.value);
  }
  shown.value = `${targets.filter((target) => !target.hidden).length} of ${targets.length} shown`;
}

/** @returns {void} */
function applyOrder() {
  // The targets come in the order of their paths, and the sort is stable.
  /** @type {(target: HTMLElement) => number} */
  const key = ({ dataset }) => ({ rank: Number(dataset.rank), count: -Number(dataset.count) })[order.value] ?? 0;
  list.replaceChildren(...[...targets].sort((a, b) => key(a) - key(b)));
}

controls.hidden = targets.length < 2;
controls.addEventListener("submit", (event) => event.preventDefault());
filter.addEventListener("input", applyFilter);
verdict.addEventListener("change", applyFilter);
order.addEventListener("change", applyOrder);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
applyOrder();
applyFilter();
