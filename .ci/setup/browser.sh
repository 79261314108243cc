#!/bin/bash
# Chromium to render with, a voice to transcribe, and docsify as a real client-side site.
set -euo pipefail

packages=(chromium chromium-headless-shell espeak-ng)
command -v npm >/dev/null || packages+=(npm)
DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${packages[@]}"

cache="${XDG_CACHE_HOME:-$HOME/.cache}/asynccrawl/docsify"
mkdir -p "$cache"
npm install --prefix "$cache" --silent --no-audit --no-fund --ignore-scripts docsify@4.13.1
