# Sourced by the scripts that use an installed asynccrawl. It leaves the checkout for a temporary folder, and on exit
# removes that and stops whatever was started in the background.
set -euo pipefail
unset PYTHONPATH

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache="${XDG_CACHE_HOME:-$HOME/.cache}/asynccrawl"
servers=${ASYNCCRAWL_TEST_SERVERS:-/opt/sinks}
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL 2> /dev/null || true; wait 2> /dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"

# Puts the project's wheel here, with this pip. Compiling is slow, so $WHEELS may name a folder that has one.
get_wheel() {
    if [ -n "${WHEELS:-}" ]; then cp "$WHEELS"/*.whl .; else "$1" wheel -q --no-deps "$checkout"; fi
}

# Runs a command that has time limits once no other is running, if .ci/run started this script beside others.
in_turn() {
    flock --close "${TURNS:-$scratch/turns}" "$@"
}

# Runs a command until it succeeds, for up to a minute.
eventually() {
    for _ in $(seq 300); do
        "$@" &> /dev/null && return
        sleep 0.2
    done
    "$@"
}

# Like grep, for a pipeline: it reads all its input, and says what was missing.
expect() {
    grep -Fi -- "$1" > /dev/null || { echo "expected to find: $1" >&2; return 1; }
}

# Serves a folder on loopback, and sets $url.
serve() {
    python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$1" > server.log 2> /dev/null &
    eventually grep http://127.0.0.1 server.log
    url=$(grep -o 'http://127.0.0.1:[0-9]*' server.log)
}

# Serves the tutorial of PostgreSQL's manual, and sets $url to its first page.
serve_tutorial() {
    mkdir site
    cp "$cache"/manual/usr/share/doc/*/html/tutorial*.html site
    serve site
    url=$url/tutorial.html
}

# Starts PostgreSQL with pgvector on loopback, and sets $DATABASE_URL.
start_postgres() {
    local port unprivileged=(setpriv --reuid nobody --regid nogroup --clear-groups)
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    chmod a+x .
    install -d -o nobody data
    "${unprivileged[@]}" "$servers/bin/initdb" -D data -U owner -E UTF8 --no-locale --no-sync -A trust > /dev/null
    "${unprivileged[@]}" "$servers/bin/postgres" -D data -h 127.0.0.1 -p "$port" -k '' -F &> postgres.log &
    export DATABASE_URL=postgresql://owner@127.0.0.1:$port/postgres
    eventually sql 'SELECT 1'
}

sql() {
    "$servers/bin/psql" -XqAt "$DATABASE_URL" -c "$1"
}
