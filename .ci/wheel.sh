#!/bin/bash
# Installs the package outside the checkout, with no extras, and crawls a loopback site with it:
# from a wheel, and then from a git URL, with no compiler and with one that fails.
source "$(dirname "$0")/scratch.sh"

python3 -m venv env
serve_tutorial

try() {
    env/bin/asynccrawl --version | grep -F "($1)"
    rm -rf crawl.db*
    env/bin/asynccrawl crawl "$url"
    test "$(env/bin/asynccrawl export | wc -l)" = "$(find site -type f | wc -l)"
    env/bin/asynccrawl search savepoint -n 1 --json | expect tutorial-transactions.html
}

get_wheel env/bin/pip
env/bin/pip install -q --no-compile asynccrawl-*.whl
try compiled

mkdir only-git && ln -s "$(command -v git)" only-git
env/bin/pip uninstall -qy asynccrawl
PATH=$scratch/only-git env/bin/pip install -q --no-cache-dir "git+file://$checkout"
try compiled

env/bin/pip uninstall -qy asynccrawl
CC=no-such-compiler env/bin/pip install -q --no-cache-dir "git+file://$checkout"
try "pure Python"
