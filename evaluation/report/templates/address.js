// The URL's hash is a report's only state, so Back, a reload and a copied link all show what was there before.
// It names a place, which is a section or an episode, and then the list's state: "#episodes?agent=a&page=2".

/** The parts of the current address. `episode` is an index, or null if the place is a section. */
function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const [, number] = place.match(/^episode-(\d+)$/i) ?? [];
  const { page, ...filters } = Object.fromEntries(new URLSearchParams(query));
  return { target: number ? "episode" : place, episode: number ? number - 1 : null, page: parseInt(page, 10) || 1, filters };
}

function address(place, fields) {
  const query = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  return `#${place}${query && `?${query}`}`;
}

export const listAddress = (filters, page = 1) => address("episodes", { ...filters, page: page > 1 && page });

/** The list above an episode is always on the page that holds it, so this address needs no page. */
export const episodeAddress = (index, filters = {}) => address(`episode-${index + 1}`, filters);

let show = null;
let latest = null;

async function follow(scrolls) {
  const current = (latest = readAddress());
  // This mark tells Back and Forward, where the browser restores the scroll position, from a new address.
  history.replaceState({ isVisited: true }, "");
  await show(current, () => current === latest);
  const target = document.getElementById(current.target);
  // An episode is unpacked too late for the browser to restore a position in it.
  if (!target || current !== latest || !(scrolls || current.episode !== null)) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** Change the address, as a link does. */
export function go(hash, { scrolls = true } = {}) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  follow(scrolls);
}

/** Call `showAddress(address, isCurrent)` now and at each change of address, and then scroll to its place. */
export function followAddresses(showAddress) {
  show = showAddress;
  let firstClicked = null;
  // Links are followed here, because the browser reports no change for a link to the current address.
  addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (event.detail <= 1) firstClicked = link?.textContent;
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // The first click of a double click may have brought another link under the pointer.
    if (link.textContent === firstClicked) go(link.hash);
  });
  addEventListener("hashchange", () => follow(!history.state));
  follow(true);
}
