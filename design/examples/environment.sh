# Sourced with $checkout set. `use_environment [extra]` installs the checkout into .venv (or
# SWAMP_VENV), unless that is up to date, and puts it first on PATH.

use_environment() {
    venv=${SWAMP_VENV:-$checkout/.venv}
    stamp=$venv/installed-${1:-plain}
    # The path counts, since a .venv that was copied or moved still points at the old checkout.
    wanted=$(echo "$checkout" && cat "$checkout/pyproject.toml")
    if [ "$wanted" != "$(cat "$stamp" 2>/dev/null)" ]; then
        echo "Installing into $venv ..." >&2
        python=$(find_python) || exit
        "$python" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
            --editable "$checkout${1:+[$1]}"
        printf '%s\n' "$wanted" >"$stamp"
    fi
    PATH=$venv/bin:$PATH
}

find_python() {
    for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Python 3.11 or later was not found on PATH." >&2
    return 1
}
