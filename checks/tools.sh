# shellcheck shell=bash
# Installs what the checks need into the tool cache, once.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ontact
venv=$cache/checks

fail() { echo "error: $*" >&2; exit 1; }

# install SET PACKAGE...
install() {
  local stamp=$venv/installed-$1
  shift
  [[ $(cat "$stamp" 2>/dev/null) == "$*" ]] && return
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  echo "$*" >"$stamp"
}

install_browser() {
  command -v "${CHECK_CHROMIUM:-chromium}" >/dev/null || fail "install chromium, or name it in CHECK_CHROMIUM"
  install browser playwright==1.66.1
}

# The console needs no Node to build or run. These only judge it.
install_web_tools() {
  local packages=(typescript@7.1.2 @biomejs/biome@2.6.12 axe-core@4.14.1)
  [[ $(cat "$cache/web/installed" 2>/dev/null) == "${packages[*]}" ]] && return
  command -v npm >/dev/null || fail "install Node.js with npm, which this check uses to get TypeScript, Biome and axe"
  npm install --prefix "$cache/web" --silent --no-audit --no-fund --no-update-notifier --ignore-scripts "${packages[@]}" >&2
  echo "${packages[*]}" >"$cache/web/installed"
}
