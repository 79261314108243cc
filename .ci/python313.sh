#!/bin/bash
# The base tests on Python 3.13: all that need no server, browser or model.
source "$(dirname "$0")/scratch.sh"

nice -n 19 micromamba create -y -q -p "$scratch/python" -c conda-forge python=3.13
nice -n 19 python/bin/python -m venv env
cd "$checkout"
CFLAGS=-O0 nice -n 19 "$scratch/env/bin/pip" install -q --no-compile -e '.[test]'
ASYNCCRAWL_TEST_BASE=true in_turn "$scratch/env/bin/pytest" -n 2 -q
