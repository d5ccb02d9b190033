#!/bin/sh
# Generates ./configure. A release tarball has it already.
set -eu
cd "$(dirname "$0")"
for tool in autoreconf automake libtoolize; do
    command -v "$tool" > /dev/null || {
        echo "autogen.sh: $tool is missing: install autoconf, automake and libtool" >&2
        exit 1
    }
done
exec autoreconf --install
