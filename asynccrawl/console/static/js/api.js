// The server, and the latest that it has said of the sources.

export async function call(name, form = {}) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    // With no referrer at all, some browsers would hide this page's own origin from the server.
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers,
      body: JSON.stringify(form),
      referrerPolicy: "origin",
    });
  } catch {
    throw new Error("The console has stopped. Run asynccrawl serve again, and open the address that it prints.");
  }
  if (response.status >= 500) throw new Error("The console met an error. Its terminal shows what happened.");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const state = { sources: null, trouble: null, actions: 0 };
export const changes = new EventTarget();
export const sourceNamed = (name) => state.sources.find((source) => source.name === name);

const newState = newest();

export async function refresh() {
  await newState(
    call("state"),
    (answer) => Object.assign(state, answer, { trouble: null }),
    (error) => (state.trouble = error.message),
  );
  changes.dispatchEvent(new Event("state"));
}

/** Call something that changes the state, and return once the page shows it. */
export async function act(name, form) {
  const answer = await call(name, form);
  state.actions++;
  await refresh();
  return answer;
}

/** Differs whenever what is stored for these sources may have changed. */
export const version = (sources = state.sources) =>
  JSON.stringify([
    state.actions,
    sources.map(({ runs: [run], documents, exclusions }) => [run?.id, run?.status, documents, exclusions.length]),
  ]);

const RESTS = 5;

/**
 * Returns a function to call on every draw, which calls `load` if `version` has changed. While `isGrowing`, it loads
 * again and again, but rests for some times as long as a load takes.
 */
export function follower(load) {
  let [loaded, notBefore] = [undefined, 0];
  return async (version, isGrowing = false) => {
    if (isGrowing ? loaded !== undefined && Date.now() < notBefore : version === loaded) return;
    const began = Date.now();
    [loaded, notBefore] = [isGrowing ? null : version, Infinity];
    await load();
    notBefore = Date.now() + Math.max((Date.now() - began) * RESTS, 2000);
  };
}

export const isCrawling = () => state.sources.some((source) => source.running);

/** Returns a function that handles a request's outcome, unless that of a later request has been handled. */
export function newest() {
  let [asked, handled] = [0, 0];
  return async (request, onAnswer, onError) => {
    const turn = ++asked;
    const handle = await request.then(
      (answer) => () => onAnswer(answer),
      (error) => () => onError(error),
    );
    if (turn < handled) return;
    handled = turn;
    handle();
  };
}
