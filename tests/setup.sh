# Installs what the tests and checks need, inside the repository's ignored folders. Sourced from its top level.

mkdir -p tests/.cache

need() {
  command -v "$1" >/dev/null || { echo "$1 was not found. Install $2, then run this again." >&2; exit 2; }
}

# Installs the locked npm packages of a folder, unless they are already there.
install_packages() {
  local installed="$1/node_modules/installed-lock.json"
  cmp -s "$1/package-lock.json" "$installed" && return
  need npm "Node.js 20 or later"
  (cd "$1" && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp "$1/package-lock.json" "$installed"
}

# Sets PYTHON_TOOLS to a folder with ruff, mypy and maturin, and exports MCAP_PYTHON: a Python with the official MCAP
# reader, which checks our MCAP export.
install_python_tools() {
  local venv="$PWD/tests/.cache/venv"
  PYTHON_TOOLS="$venv/bin"
  export MCAP_PYTHON="$venv/bin/python"
  cmp -s tests/requirements.txt "$venv/installed.txt" && return
  need python3 "Python 3.11 or later, with venv"
  python3 -m venv --clear "$venv"
  "$MCAP_PYTHON" -m pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
  cp tests/requirements.txt "$venv/installed.txt"
}

# Unless there is a Chromium already: Debian's if we may install it, or else Playwright's own.
install_chromium() {
  command -v "${CHROMIUM:-chromium}" chromium-browser google-chrome >/dev/null && return
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium >/dev/null
  else
    tests/node_modules/.bin/playwright-core install chromium-headless-shell
  fi
}

# For the test of the proxy's configuration. Debian keeps nginx in /usr/sbin.
install_nginx() {
  PATH="$PATH:/usr/sbin" command -v nginx >/dev/null && command -v openssl >/dev/null && return
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends nginx openssl >/dev/null
  fi
  PATH="$PATH:/usr/sbin" need nginx "nginx 1.20 or later"
  need openssl OpenSSL
}
