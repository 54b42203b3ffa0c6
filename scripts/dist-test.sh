#!/usr/bin/env bash
# Usage: dist-test.sh ARCHIVE VERSION. Runs the demo as a new user would: from the archive, and after `go install`.
set -euo pipefail
archive=$(realpath "$1") version=$2
repository=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || { kill "$demo"; wait "$demo"; } || true; rm -rf "$work"' EXIT
unset CHDB_LIB_PATH "${!YCLENS_@}"

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

# run_demo BINARY PATH starts the demo in an empty folder, with an empty cache and only that PATH, and questions it.
run_demo() {
  local home url
  home=$(mktemp -d -p "$work")
  local user=(env -C "$home" PATH="$2" XDG_CACHE_HOME="$home/cache" XDG_DATA_HOME="$home/data" "$1")
  local data=$home/data/yclens-demo
  "${user[@]}" demo --listen 127.0.0.1:0 >"$home/log" 2>&1 &
  demo=$!
  local deadline=$((SECONDS + 900))
  until [ -f "$data/access.json" ]; do
    kill -0 "$demo" 2>/dev/null && ((SECONDS < deadline)) || fail "the demo did not start: $(cat "$home/log")"
    sleep 0.5
  done
  url=$(grep -o 'http://[0-9.:]*' "$data/access.json")
  [[ $(curl -fsS --noproxy '*' "$url/") == *console/app.js* ]] || fail "the console is not served"
  [[ $("${user[@]}" --data-dir "$data" call cost_summary period=last_month) == *"total: "*RUB* ]] || fail "cost_summary has no total"
  [[ $("${user[@]}" --data-dir "$data" call docs_search query=systemd) == *deployment* ]] || fail "the manual is not indexed"
  "${user[@]}" --data-dir "$data" doctor || fail "doctor found a fault"
  kill "$demo"
  wait "$demo" || fail "the demo did not stop cleanly: $(cat "$home/log")"
  demo=
}

echo "== The archive, with neither Go nor npm"
mkdir "$work/unpacked" "$work/nothing"
tar -xzf "$archive" -C "$work/unpacked" --strip-components 1
[[ $("$work/unpacked/yclens" --version) == *" $version" ]] || fail "the version is not stamped"
grep -q 'Apache License' "$work/unpacked/licenses/chdb-LICENSE" || fail "the engine's licence is missing"
run_demo "$work/unpacked/yclens" "$work/nothing"
rm -rf "$work/unpacked"

echo "== go install from a clone: with no npm it says what to do, and with npm it fetches the engine"
git clone --quiet "file://$repository" "$work/clone"
GOBIN=$work/bin go -C "$work/clone" install ./cmd/yclens
rm -rf "$work/clone"
refusal=$(env PATH="$work/nothing" XDG_CACHE_HOME="$work/cache" XDG_DATA_HOME="$work/data" "$work/bin/yclens" demo --listen 127.0.0.1:0 2>&1) || true
[[ $refusal == *"install npm"* ]] || fail "with no engine and no npm: $refusal"
mkdir "$work/npm"
ln -s "$(command -v node)" "$(command -v npm)" "$work/npm"
run_demo "$work/bin/yclens" "$work/npm"
echo "== Both run the demo"
