#!/usr/bin/env bash
# Usage: stage.sh FOLDER VERSION. Puts in FOLDER all that a release holds, for the archive and for the image.
set -euo pipefail
shopt -s nullglob
stage=$(realpath -m "$1")
cd "$(dirname "$0")/.."

mkdir -p "$stage"/{deploy,docs,licenses}
go build -ldflags "-s -w -X yclens/server.release=$2" -o "$stage/yclens" ./cmd/yclens
# Only the pinned release, whose checksum is checked, and never a library that the builder happens to use.
library=$(env -u CHDB_LIB_PATH go run ./scripts/enginepath)
cp "$library" "$stage/libchdb.so"

cp LICENSE README*.md CHANGELOG.md "$stage"
cp docs/*.md docs/*.png "$stage/docs"
cp deploy/yclens.service "$stage/deploy"
cp deploy/licenses/* "$stage/licenses"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/yclens | sort -u | while read -r module dir; do
  mkdir -p "$stage/licenses/$module"
  find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
    -exec install -m 644 -t "$stage/licenses/$module" {} +
done
chmod -R u+w,go=rX "$stage"
