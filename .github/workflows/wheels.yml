name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # Every wheel links the same sources, with Debian's patches.
  sources:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v5
      - run: |
          cmake/install-packages.sh dpkg-dev
          cmake/platforms/fetch.sh sources sources
          tar --create --dereference --file sources.tar sources
      - uses: actions/upload-artifact@v4
        with:
          name: sources
          path: sources.tar

  wheels:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          name: sources
      - run: tar --extract --file sources.tar
      - if: runner.os == 'Windows'
        id: mingw
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc mingw-w64-ucrt-x86_64-zlib
      - if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Add-Content $env:GITHUB_PATH "${{ steps.mingw.outputs.msys2-location }}\ucrt64\bin"
          Add-Content $env:GITHUB_ENV "CMAKE_PREFIX_PATH=${{ steps.mingw.outputs.msys2-location }}\ucrt64"
      - run: pipx run cibuildwheel==4.4.0 --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
