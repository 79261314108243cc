#!/bin/bash
# PostgreSQL's manual, as a real site to crawl. It is unpacked, since slim images leave /usr/share/doc out.
set -euo pipefail

cache="${XDG_CACHE_HOME:-$HOME/.cache}/asynccrawl/manual"
rm -rf "$cache"
mkdir -p "$cache"
cd "$cache"
apt-get download -qq -o APT::Sandbox::User=root postgresql-doc-15
dpkg-deb -x ./*.deb .
