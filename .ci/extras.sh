#!/bin/bash
# Installs each extra alone, newly resolved, outside the checkout, and runs its job: extras/NAME.sh, which can use
# what scratch.sh defines. Installed together, one extra's bounds can hide the versions that break another.
# With arguments, only those extras.
source "$(dirname "$0")/scratch.sh"

extras=${*:-$(python3 -c '
import sys, tomllib
print(*sorted(tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"].keys() - {"test", "lint"}))
' < "$checkout/pyproject.toml")}
for extra in $extras; do
    [ -f "$checkout/.ci/extras/$extra.sh" ] || { echo "the extra $extra has no job in .ci/extras" >&2; exit 1; }
done

python3 -m venv tools
get_wheel tools/bin/pip

printf '%s\n' $extras | nice -n 19 xargs -n 1 -P 2 bash -ec '
    python3 -m venv --without-pip "$0"
    tools/bin/pip --python "$0/bin/python" install -q --no-compile "$(echo asynccrawl-*.whl)[$0]"
'

try() {
    PATH=$PWD/$1/bin:$PATH timeout 600 bash -c 'source "$0/scratch.sh"; source "$0/extras/$1.sh"' "$checkout/.ci" "$1"
}
report() {
    try "$1" &> "$1.log" || { cat "$1.log"; echo "extra $1: FAILED"; return 1; }
    echo "extra $1: passed in $SECONDS s"
    rm -rf "$1"
}
export checkout
export -f try report
printf '%s\n' $extras | in_turn xargs -n 1 -P 2 bash -c 'report "$0"'
