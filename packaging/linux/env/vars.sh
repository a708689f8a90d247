# Source this from sh, bash or zsh to put this installation ahead of any other PTI.

# Sets _pti_file to this file.
_pti_find() {
  _pti_file=
  if [ -n "${BASH_VERSION-}" ]; then
    eval '_pti_file=${BASH_SOURCE[0]}'
  elif [ -n "${ZSH_VERSION-}" ]; then
    eval '_pti_file=${(%):-%x}'
  else
    # A POSIX shell does not say which file it is reading, but it has that file open.
    read -r _pti_process </proc/self/stat
    _pti_file=$(
      set +f
      for open in "/proc/${_pti_process%% *}/fd/"*; do
        open=$(readlink "$open") || continue
        if [ -f "${open%/env/vars.sh}/lib/pkgconfig/pti_view.pc" ] && [ -f "$open" ]; then
          printf '%s\n' "$open"
        fi
      done | tail -n 1
    )
  fi
}

# Puts the folder $2 first in the list $1, unless it is first already.
_pti_prepend() {
  eval "_pti_list=\${$1-}"
  case $_pti_list: in
    "$2":*) export "$1" ;;
    *) export "$1=$2${_pti_list:+:$_pti_list}" ;;
  esac
}

_pti_set() {
  _pti_find
  _pti_prefix=$(readlink -f -- "$_pti_file") || _pti_prefix=
  _pti_prefix=${_pti_prefix%/*/*}
  case $_pti_prefix in
    '') echo "pti-rs: vars.sh cannot find its own folder; source it from bash" >&2 && return 1 ;;
    *[:\;]*) echo "pti-rs: a search path cannot hold $_pti_prefix; rename it without : or ;" >&2 && return 1 ;;
  esac
  export Pti_DIR="$_pti_prefix/lib/cmake/pti"
  _pti_prepend PATH "$_pti_prefix/bin"
  _pti_prepend LD_LIBRARY_PATH "$_pti_prefix/lib"
  _pti_prepend LIBRARY_PATH "$_pti_prefix/lib"
  _pti_prepend CPATH "$_pti_prefix/include"
  _pti_prepend PKG_CONFIG_PATH "$_pti_prefix/lib/pkgconfig"
  _pti_prepend CMAKE_PREFIX_PATH "$_pti_prefix"
}

# Leaves nothing behind but the variables above, and returns $1.
_pti_finish() {
  unset _pti_file _pti_process _pti_list _pti_prefix
  unset -f _pti_find _pti_prepend _pti_set _pti_finish
  return "$1"
}

if _pti_set; then _pti_finish 0; else _pti_finish 1; fi
