# Runs a Windows program. The lines above name Wine's unpacked files and the prefix.
export WINEPREFIX="$prefix" WINESERVER="$files/usr/lib/wine/wineserver64"
export LD_LIBRARY_PATH="$files/usr/lib/x86_64-linux-gnu" LC_ALL=C.UTF-8
export WINEDEBUG="${WINEDEBUG--all}"
# No dialogues or debugger, and Microsoft's own runtimes.
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b'
# The server's socket lies under TMPDIR, so another value would start a second server.
unset DISPLAY LD_PRELOAD TMPDIR
wine="$files/usr/lib/wine/wine64"

# Wine's services outlive the program, so they must not inherit its streams. The server ends a
# minute after the last program, and refuses to start while one is running.
flock -o "$prefix" sh -c '"$WINESERVER" -p60 && "$0" cmd /c exit' "$wine" </dev/null >/dev/null 2>&1
exec "$wine" "$@"
