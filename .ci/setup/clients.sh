#!/bin/bash
# Firecrawl's own SDKs and the loaders built on them, which tests/api runs. They bring over a hundred packages, so they
# get an environment of their own, and uv installs it.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")
clients=${ASYNCCRAWL_TEST_CLIENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/asynccrawl/clients}
command -v npm > /dev/null || DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends nodejs npm

python3 -m venv --clear "$clients"
"$clients/bin/pip" install -q uv
"$clients/bin/uv" pip install -q --python "$clients/bin/python" --group "$checkout/pyproject.toml:clients"
npm install --silent --prefix "$clients" --ignore-scripts --no-audit --no-fund --no-update-notifier @mendable/firecrawl-js@4
