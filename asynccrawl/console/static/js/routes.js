// The place in the console is kept in the address, as #view?name=value, so that Back and reloading work.

export function href(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

export function here() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), view: view || "sources" };
}

export function go(view, parameters, { replace = false } = {}) {
  if (!replace) return location.assign(href(view, parameters));
  history.replaceState(history.state, "", href(view, parameters));
  dispatchEvent(new Event("hashchange"));
}
