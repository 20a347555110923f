#!/bin/sh
# Shows a run fail and then get retried, in a temporary repository.
set -eu
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)
. "$checkout/design/examples/environment.sh"
use_environment

# These would send the commands to a real repository or server.
unset SWAMP_REPO_DIR SWAMP_SERVE_URL SWAMP_DATASTORE
repository=$(mktemp -d)
trap 'rm -rf "$repository"' EXIT
cd "$repository"
swamp repo init --quiet
cp "$checkout"/design/examples/release/workflows/*.yaml workflows/

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

if show swamp workflow run release; then
    echo "The example was meant to fail." >&2
    exit 1
fi
show touch mirror-is-up
show swamp workflow resume release --dry-run
show swamp workflow resume release
