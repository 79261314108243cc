#!/bin/bash
# What installing needs in order to compile extraction.
set -euo pipefail

DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends gcc libc6-dev python3-dev > /dev/null
