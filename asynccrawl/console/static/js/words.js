// Numbers, times and outcomes, as a person would say them.

import { state } from "./api.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function span(seconds) {
  for (const [unit, length] of [
    ["days", 86400],
    ["h", 3600],
    ["min", 60],
  ]) {
    if (seconds >= 2 * length) return `${Math.round(seconds / length)}\u00a0${unit}`;
  }
  return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)}\u00a0s`;
}

export function ago(moment) {
  const seconds = Date.now() / 1000 - moment;
  return seconds < 60 ? "just now" : `${seconds < 120 ? "1 min" : span(seconds)} ago`;
}

const FOR_THE_COMMAND_LINE = [
  // remedies.js offers each of these as a button.
  [/; if right, use --allow-mass-delete|, or at once with --only|; to stay in that folder, use --subtree/, ""],
  [/; if the site is yours, see --ignore-noindex|; to \w+ it, use --keep-family .*/, ""],
  [/run '(asynccrawl )?train'/, "press Train"],
  [/with the same --name/, "from the command line, under the same name"],
  [/; -v shows/, "; a verbose crawl from the command line shows"],
  [/--include-restricted/, "include_restricted in the configuration file"],
  [
    /(?<=(?:see|use|use a|with|set|;) )--([a-z-]+)/g,
    (_, flag) => `${flag.replaceAll("-", "_")} (in the configuration file)`,
  ],
];

/** The library's messages name flags, which the console has none of. */
export const withoutFlags = (message) =>
  FOR_THE_COMMAND_LINE.reduce((text, [flag, instead]) => text.replace(flag, instead), message);

/** The library's messages are clauses. One that starts with a name or an address keeps its case. */
export function sentence(message) {
  const clause = withoutFlags(message);
  const isName = state.sources?.some(({ name }) => clause.startsWith(`${name} `));
  const begun = isName ? clause : clause.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
  return /[.?]$/.test(begun) ? begun : `${begun}.`;
}

/** An escaped star stays so, or a rule for one page would look like a glob. */
export function readable(url) {
  try {
    return decodeURI(url.replace(/%2A/gi, "%252A"));
  } catch {
    return url;
  }
}

export const STATES = {
  crawled: "Crawled",
  discovered: "Discovered",
  pending: "Queued",
  skipped: "Skipped",
  failed: "Failed",
  stale: "Stale",
};

export const REASONS = {
  "Never requested": {
    excluded: "Excluded",
    robots: "Blocked by robots.txt",
    depth: "Too deep",
    out_of_scope: "Out of scope",
    not_followed: "Not followed",
    trap: "Crawler trap",
    logout: "Logout link",
    action: "Action link",
    private_address: "Private address",
    unlinked: "No longer linked",
  },
  "Left out": {
    duplicate: "Duplicate",
    redirect: "Redirect",
    noindex: "Marked noindex",
    empty: "No text",
    language: "Other language",
    dropped: "Dropped",
    deleted: "Deleted",
    unsupported_type: "Unsupported type",
    soft_404: "Soft 404",
  },
  "Could not be read": {
    http_error: "HTTP error",
    timeout: "Timed out",
    network_error: "Network error",
    redirect_loop: "Redirect loop",
    challenge: "Bot challenge",
    stand_in: "Stand-in page",
    login: "Needs a login",
    needs_browser: "Needs a browser",
    too_large: "Too large",
    unreadable: "Unreadable",
    encrypted: "Encrypted",
    scanned: "Scanned",
    source_error: "Source error",
    internal_error: "Fault in asynccrawl",
  },
};

const LABELS = Object.assign({ unseen: "Never seen", external: "External" }, STATES, ...Object.values(REASONS));
export const label = (outcome) => LABELS[outcome] ?? outcome;
