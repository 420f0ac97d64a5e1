// A report's list of episodes, with its filters. Only one page of it is ever in the document.

import { episodeAddress, go, listAddress } from "./address.js";
import { byId, el, fill, options, percent, table } from "./dom.js";
import { outcomeLabel, run, scoreOf } from "./run.js";

const PAGE_SIZE = 12;
const LABELS = { agent: String, table: (place) => run.tables[place - 1], outcome: (name) => run.outcomes[name][0] };
const FILTERS = [...Object.keys(LABELS), "order"];

let shownPage = 1;

const chosenFilters = () => Object.fromEntries(FILTERS.map((name) => [name, byId(`by-${name}`).value]));

/** The indices of the episodes that pass the filters, in the chosen order. */
function passing({ order = 0, ...filters }) {
  const wanted = Object.entries(filters).filter(([, value]) => value);
  return [...run.episodes.keys()]
    .filter((index) => wanted.every(([name, value]) => String(run.episodes[index][name]) === value))
    .sort((a, b) => order * ((run.episodes[a].score ?? -1) - (run.episodes[b].score ?? -1)));
}

/** Set the controls. A value that this report does not have counts as no filter. */
function choose(filters) {
  for (const name of FILTERS) {
    const select = byId(`by-${name}`);
    select.value = filters[name] ?? "";
    select.selectedIndex = Math.max(0, select.selectedIndex);
  }
  return chosenFilters();
}

function row(index, filters, isOpen) {
  const each = run.episodes[index];
  const link = el("a", { href: episodeAddress(index, filters), "aria-current": isOpen && "true" }, each.label);
  const error = each.score === null ? "–" : percent(each.error);
  return [link, each.agent, outcomeLabel(each.outcome), scoreOf(each), error, each.probes];
}

/** Show the list as an address describes it. Returns the addresses of the open episode's neighbours in it. */
export function showList({ episode, page, filters: asked }) {
  const filters = choose(asked);
  const matching = passing(filters);
  const place = matching.indexOf(episode);
  const lastPage = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  shownPage = place >= 0 ? 1 + Math.floor(place / PAGE_SIZE) : Math.min(lastPage, Math.max(1, page));
  const first = PAGE_SIZE * (shownPage - 1);
  const rows = matching.slice(first, first + PAGE_SIZE).map((index) => row(index, filters, index === episode));
  fill(byId("list"), table(["World", "Agent", "Outcome", "Score", run.is_beyond ? "Error beyond" : "Held-out error", "Probes"], rows));
  fill(byId("position"), rows.length ? `${first + 1} to ${first + rows.length} of ${matching.length}` : "No episode matches.");
  byId("earlier").disabled = shownPage === 1;
  byId("later").disabled = shownPage === lastPage;
  const neighbour = (step) => place >= 0 && place + step in matching && episodeAddress(matching[place + step], filters);
  return { previous: neighbour(-1), next: neighbour(1) };
}

/** Fill the filters, and link each bar of outcomes to its list. The controls only change the address. */
export function setUpList() {
  for (const [name, label] of Object.entries(LABELS)) {
    const values = [...new Set(run.episodes.map((each) => each[name]))];
    fill(byId(`by-${name}`), el("option", { value: "" }, "all"), options(values, label));
  }
  for (const bar of document.querySelectorAll("[data-outcome]")) {
    const filters = { ...bar.parentElement.dataset, ...bar.dataset };
    // Under a secret, a baseline's episodes have no pages.
    if (passing(filters).length) bar.href = listAddress(filters);
  }
  const turnTo = (page) => go(listAddress(chosenFilters(), page), { scrolls: false });
  byId("filters").addEventListener("change", () => turnTo(1));
  byId("earlier").addEventListener("click", () => turnTo(shownPage - 1));
  byId("later").addEventListener("click", () => turnTo(shownPage + 1));
}
