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

/** The library's messages are clauses. One that starts with a name or an address keeps its case. */
export function sentence(clause) {
  const isName = state.sources?.some(({ name }) => clause.startsWith(`${name} `));
  const begun = isName ? clause : clause.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
  return /[.?]$/.test(begun) ? begun : `${begun}.`;
}

export function readable(url) {
  try {
    return decodeURI(url);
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
