#!/bin/sh
# Installs those of the Debian packages listed beside this script that are missing.
set -eu
wanted=$(sed 's/#.*//' "$(dirname "$0")"/*.txt | sort -u | xargs)

if ! command -v apt-get >/dev/null; then
    echo "The tests need your system's versions of these Debian packages: $wanted"
    exit 0
fi

missing=
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing Debian packages that the tests need:$missing"
[ "$(id -u)" = 0 ] && as_root=env || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
