#!/bin/sh
# Install what plymill needs: `setup.sh demo` to grade, `run` for S3 and Maia too, `test-fast`
# for the fast tests as well, and `test` for all tests.
# System programs come from the package manager; Python packages go into .venv, as locked.
set -eu
cd "$(dirname "$0")/.."
purpose=${1:-run}
PATH="$PATH:/usr/games:$HOME/.local/bin:$PWD/.tools/bin"
python=${PYTHON:-python3}
case $purpose in
    test | test-fast) for_tests=yes ;;
    *) for_tests= ;;
esac

have() { command -v "$1" >/dev/null 2>&1; }
is_debian() { grep -qx 'ID=debian' /etc/os-release 2>/dev/null; }

ask_for() {
    printf 'plymill needs software that it may not install itself. Run this, then try again:\n\n    %s\n\n' "$1" >&2
    exit 1
}

# install_packages "APT PACKAGES" "HOMEBREW FORMULAE"
install_packages() {
    if [ "$(uname)" = Darwin ]; then
        have brew || ask_for "brew install $2    # Homebrew itself: https://brew.sh"
        echo "Installing with Homebrew: $2"
        # shellcheck disable=SC2086
        brew install $2
        return
    fi
    have apt-get || ask_for "(install $1 with this system's package manager)"
    echo "Installing with apt: $1"
    if [ "$(id -u)" = 0 ]; then
        as_root=
    elif have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; then
        as_root=sudo
    else
        ask_for "sudo apt-get update && sudo apt-get install -y $1"
    fi
    $as_root apt-get update -qq || echo "Could not refresh every package list; trying with what is there."
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1 >/dev/null
}

apt_packages=
formulae=
need() {
    apt_packages="${apt_packages:+$apt_packages }$1"
    formulae="${formulae:+$formulae }$2"
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "plymill needs Python 3.11 or later. Name one with: make demo PYTHON=python3.12" >&2
    exit 1
}

# The newest Python for which the locked onnxruntime has a build is 3.$maia_minor.
maia_minor=14
if [ "$(uname -sm)" = "Darwin x86_64" ]; then
    maia_minor=13
fi

extras=--all-extras
if [ "$purpose" = demo ]; then
    extras=
elif "$python" -c "import sys; sys.exit(sys.version_info.minor <= $maia_minor)"; then
    echo "The locked onnxruntime, which --maia needs, has no build here for a Python after 3.$maia_minor." >&2
    [ "$purpose" = run ] || { echo "Name another: make $purpose PYTHON=python3.$maia_minor" >&2; exit 1; }
    extras=--extra=s3
fi

# The tests ignore PLYMILL_ENGINE, so they always need the system's Stockfish.
if [ -z "${PLYMILL_ENGINE:-}" ] || [ -n "$for_tests" ]; then
    have stockfish || need stockfish stockfish
fi
have uv || "$python" -c 'import ensurepip' 2>/dev/null || need "python3-venv ca-certificates" uv
own_browser=
if [ "$purpose" = test ]; then
    have redis-server || need redis-server redis
    # One test compiles Stockfish, as `plymill engine install` does there.
    if is_debian && ! have g++; then
        need g++ ""
    fi
    have openssl || need openssl openssl
    # It checks exported PGN. Elsewhere those tests make do with python-chess.
    if is_debian && ! have pgn-extract; then
        need pgn-extract ""
    fi
    # It only checks docker-compose.yml, and needs no Docker engine. Elsewhere that test skips.
    if is_debian && ! have docker-compose && ! docker compose version >/dev/null 2>&1; then
        need docker-compose ""
    fi
    if ! have chromium && ! have google-chrome; then
        # Only Debian has a plain Chromium package; Ubuntu's is a snap. Elsewhere Playwright has one.
        if is_debian; then
            need "chromium fonts-dejavu-core" ""
        else
            own_browser=yes
        fi
    fi
fi
[ -z "$apt_packages" ] || install_packages "$apt_packages" "$formulae"

if ! have uv; then
    echo "Installing uv into .tools"
    "$python" -m venv --clear .tools
    .tools/bin/pip install --quiet uv
fi

# By itself uv trusts only the certificate authorities that it ships with. Give it those that apt
# and pip use: the system's, or the file that pip is set up with.
export UV_SYSTEM_CERTS="${UV_SYSTEM_CERTS:-1}" UV_NATIVE_TLS="${UV_NATIVE_TLS:-1}" # its older name
pip_certificates=$(pip config list 2>/dev/null | sed -n "s/^[^=]*\.cert='\(.*\)'$/\1/p" | head -n 1)
certificates=${SSL_CERT_FILE:-${pip_certificates:-${REQUESTS_CA_BUNDLE:-}}}
[ ! -f "$certificates" ] || export SSL_CERT_FILE="$certificates"

[ -d .venv ] || echo "Installing the locked Python packages into .venv"
if [ -n "$for_tests" ]; then
    uv sync --quiet --frozen --python "$python" --all-extras
else
    uv sync --quiet --frozen --python "$python" ${extras:+"$extras"} --no-dev --inexact
fi

if [ "$purpose" = test ]; then
    uv export --quiet --frozen --only-group frames |
        uv pip install --quiet --python .venv --target .tools/frames --no-compile-bytecode -r -
fi

if [ -n "$own_browser" ] && ! .venv/bin/playwright install --with-deps --only-shell chromium; then
    ask_for "sudo .venv/bin/playwright install-deps chromium && .venv/bin/playwright install chromium"
fi
