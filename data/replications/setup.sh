#!/usr/bin/env bash
# Sets up every subject of the replications in the scratch folder $LAB.
# Needs Debian 12, root (it installs packages) and micromamba.
set -euo pipefail
: "${LAB:?set LAB to the absolute path of a scratch folder}"
subjects=$(cd "$(dirname "$0")/subjects" && pwd)
mkdir -p "$LAB"

# Without ruby-dev and gcc, MJIT turns itself off and Ruby still describes itself as +MJIT.
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  redmine redmine-sqlite puma thin unicorn passenger libjemalloc2 libtcmalloc-minimal4 ruby-dev gcc ruby-stackprof python3
ruby --mjit -e 'abort "MJIT is off" unless RubyVM::MJIT.enabled?'

if [ ! -f "$LAB/seed.sqlite3" ]; then
  cp /var/lib/dbconfig-common/sqlite3/redmine/instances/default/redmine_default "$LAB/seeding.sqlite3"
  (cd /usr/share/redmine &&
    RAILS_ENV=production DATABASE_URL="sqlite3:$LAB/seeding.sqlite3" bin/rails runner "$subjects/redmine_seed.rb")
  mv "$LAB/seeding.sqlite3" "$LAB/seed.sqlite3"
fi

"$subjects/redmine_branches.sh"

for version in 2.3.3 2.4.5 2.5.7 2.6.6 2.7.2 3.1.2 3.2.2 3.3.6 3.4.8 4.0.6; do
  [ -x "$LAB/ruby-$version/bin/ruby" ] || micromamba create -q -y -p "$LAB/ruby-$version" -c conda-forge "ruby=$version"
done

# Rails insists on loading its HTML sanitizer, which needs a compiled gem and which the shop never calls.
mkdir -p "$LAB/stubs" "$LAB/empty-files"
: > "$LAB/stubs/rails-html-sanitizer.rb"

(cd "$LAB/empty-files" && seq -f 'empty_%.0f.rb' 32000 | xargs touch)
