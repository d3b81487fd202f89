#!/bin/sh
# Usage: redmine.sh PORT [CONFIG.RU]. Serves Debian's Redmine; two Puma processes of four threads by default.
# DATABASE names its copy of the database in $LAB, and BRANCH one of the copies that redmine_branches.sh makes.
if [ -n "$BRANCH" ]; then cd "$LAB/redmine-$BRANCH"; else cd /usr/share/redmine; fi || exit
export DATABASE_URL="sqlite3:$LAB/${DATABASE:-run}.sqlite3?pool=4"
threads=${RAILS_MAX_THREADS:-4}
exec puma -e production -b "tcp://127.0.0.1:$1" -w "${WEB_CONCURRENCY:-2}" -t "$threads:$threads" "${2:-config.ru}"
