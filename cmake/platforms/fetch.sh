#!/bin/sh
# Unpacks Debian's packages into a folder, and installs nothing.
#   fetch.sh sources FOLDER   the sources that libraries/ builds, with Debian's patches
#   fetch.sh arm FOLDER       the libraries of the build and its tests, for 64-bit Arm
set -eu
kind=$1
mkdir -p "$2"
cd "$2"
rm -rf apt
mkdir -p apt/lists/partial apt/archives/partial apt/sources
touch apt/status
own_apt() {
  apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$apt" -o Dir::State::Lists="$apt/lists" \
    -o Dir::State::Status="$apt/status" -o Dir::Etc::SourceList="$apt/sources.list" \
    -o Dir::Etc::SourceParts="$apt/sources" "$@"
}
apt=$PWD/apt
[ "$kind" = sources ] && type=deb-src || type="deb [arch=arm64]"
# The machine's own mirrors of Debian.
apt-get update -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$apt" -o Dir::State::Lists="$apt/lists"
apt-get indextargets -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" \
  --format "$type \$(REPO_URI) \$(RELEASE) main" 'Origin: Debian' | sort -u >apt/sources.list

if [ "$kind" = sources ]; then
  own_apt update
  for package in bzip2 cli11 expat libarchive libzstd lz4 utf8proc xz-utils; do
    rm -rf $package
    (cd apt && own_apt source --download-only $package)
    dpkg-source --no-check --no-copy -x apt/${package}_*.dsc $package >/dev/null
  done
else
  set -- -o APT::Architecture=arm64 -o APT::Architectures=arm64
  own_apt "$@" update
  own_apt "$@" install -y --download-only --no-install-recommends libarchive-dev libcli11-dev \
    libeigen3-dev libexpat1-dev libfmt-dev libgmock-dev libgomp1 librapidcheck-dev libutf8proc-dev \
    nlohmann-json3-dev zlib1g-dev >/dev/null
  for package in apt/archives/*.deb; do dpkg-deb --extract "$package" .; done
  # A link to /lib would lead out of the folder.
  find . -type l -lname '/*' | while read -r link; do ln -sfn "$PWD$(readlink "$link")" "$link"; done
fi
rm -rf apt
touch .fetched
