#!/bin/sh
# Usage: redmine_server.sh thin|unicorn|passenger PORT. Serves Debian's Redmine, one request at a time, in one process.
cd /usr/share/redmine || exit
export DATABASE_URL="sqlite3:$LAB/${DATABASE:-run}.sqlite3?pool=4"
case $1 in
  thin) exec thin start -e production -a 127.0.0.1 -p "$2" -R config.ru ;;
  unicorn) exec unicorn -E production -l "127.0.0.1:$2" config.ru ;;
  passenger)
    # Passenger must fetch nothing, report nothing, and answer no request from its own cache.
    exec passenger start -e production -a 127.0.0.1 -p "$2" --engine builtin \
      --max-pool-size 1 --min-instances 1 --spawn-method direct --disable-turbocaching \
      --disable-security-update-check --disable-anonymous-telemetry --no-install-runtime --no-compile-runtime \
      --pid-file "$LAB/passenger-$2.pid" --log-file "$LAB/passenger-$2.log" ;;
  *) echo "redmine_server.sh: no server is called $1" >&2; exit 2 ;;
esac
