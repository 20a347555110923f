#!/bin/sh
# Sets up the environment and runs the tests. Arguments go to pytest.
set -eu
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$checkout/design/examples/environment.sh"
use_environment dev
cd "$checkout"
exec python -m pytest -n auto "$@"
