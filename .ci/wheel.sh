#!/bin/bash
# Installs the package outside the checkout, with no extras, and crawls a loopback site with it:
# from a wheel, and then from a git URL with no compiler.
set -euo pipefail

checkout=$PWD
scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"
python3 -m venv env

mkdir site
for page in $(seq 20); do
    echo "<a href=$page.html>Part $page</a>" >> site/index.html
    echo "<title>Part $page</title><h1>Part $page</h1><p>Pump number $page is primed by hand.</p>" > "site/$page.html"
done
env/bin/python -u -m http.server 0 --bind 127.0.0.1 --directory site > server.log 2> /dev/null &
server=$!
for _ in $(seq 100); do
    url=$(grep -o 'http://127.0.0.1:[0-9]*' server.log) && break
    sleep 0.1
done

try() {
    env/bin/asynccrawl --version | grep -F "($1)"
    rm -rf crawl.db*
    env/bin/asynccrawl crawl "$url"
    test "$(env/bin/asynccrawl export | wc -l)" = 21
    env/bin/asynccrawl search "pump 17" --json | grep -F "$url/17.html" > /dev/null
}

env/bin/pip wheel -q --no-deps "$checkout"
env/bin/pip install -q asynccrawl-*.whl
try compiled

env/bin/pip uninstall -qy asynccrawl
CC=no-such-compiler env/bin/pip install -q --no-cache-dir "git+file://$checkout"
try "pure Python"
