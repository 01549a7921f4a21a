# Shared by the scripts in tools/ and .ci/. Everything they make goes into .work/, or into
# VSTMIX_WORK if that is set. JOBS is the number of compilers that may run at once.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=${VSTMIX_WORK:-$PWD/.work}
mkdir -p "$work/library"
export R_LIBS=$work/library${R_LIBS:+:$R_LIBS}
export JOBS=${JOBS:-2}
export MAKEFLAGS=${MAKEFLAGS:--j$JOBS}

can_use_apt() { [ "$(id -u)" -eq 0 ] && command -v apt-get >/dev/null; }

# Installs those of the named Debian packages that exist.
apt_install() {
  apt-get update -qq
  local known
  known=$(apt-cache pkgnames | grep -Fx -f <(printf '%s\n' "$@")) || return 0
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $known >/dev/null
}

# need_program PROGRAM DEBIAN_PACKAGE
need_program() {
  if ! command -v "$1" >/dev/null && can_use_apt; then apt_install "$2"; fi
  command -v "$1" >/dev/null || { echo "Please install $1 (on Debian: $2)." >&2; exit 1; }
}

# Installs what vstmix needs and, where they can be had, the named R packages. "Suggests" stands
# for that field of DESCRIPTION. Debian's packages need no compiling, but serve only Debian's R.
need_packages() {
  need_program Rscript r-base-dev
  need_program make r-base-dev
  local name missing debian=()
  missing=$(Rscript tools/packages.R list "$@")
  [ -n "$missing" ] || return 0
  echo "Installing: $missing"
  if can_use_apt && [ "$(R RHOME)" = /usr/lib/R ]; then
    for name in $(tr '[:upper:]' '[:lower:]' <<<"$missing"); do
      debian+=("r-cran-$name" "r-bioc-$name")
    done
    apt_install "${debian[@]}" || echo "Debian's packages failed; building from source." >&2
  fi
  Rscript tools/packages.R install "$@"
}

# install_vstmix DIRECTORY [OPTION...] installs into DIRECTORY/library, and puts that first on
# R_LIBS. It builds a copy of the sources, so that each compiler and set of flags keeps its own
# objects.
install_vstmix() {
  local copy=$1/vstmix log=$1/install.log
  echo "Building vstmix"
  mkdir -p "$copy" "$1/library"
  find "$copy" -type f ! -name '*.o' -delete
  tar -c --exclude='*.o' --exclude='*.so' DESCRIPTION LICENSE NAMESPACE R inst man src |
    tar -x -C "$copy"
  R CMD INSTALL -l "$1/library" "${@:2}" "$copy" >"$log" 2>&1 || { cat "$log"; exit 1; }
  R_LIBS=$1/library:$R_LIBS
}
