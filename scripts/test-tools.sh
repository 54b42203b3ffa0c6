#!/usr/bin/env bash
# Installs the programs that the tests run, where they are missing. The tests fetch the engine themselves.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
command -v redis-server >/dev/null || missing+=(redis-server)
command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || missing+=(chromium)
command -v gcc >/dev/null || missing+=(gcc libc6-dev) # for the race detector
command -v git >/dev/null || missing+=(git)

if ((${#missing[@]})); then
  if ! command -v apt-get >/dev/null; then
    echo "The tests need these programs; install them and run again: ${missing[*]}" >&2
    exit 1
  fi
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

# The official MCP client, for the test that speaks to the server as others' software does.
client=cmd/yclens/testdata/mcp-client
[ -d "$client/node_modules" ] || npm ci --prefix "$client" --silent --no-audit --no-fund
