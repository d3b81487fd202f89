#!/bin/sh
# Makes copies of Redmine and of its database in $LAB, each but `main` with one planted fault.
set -eu
for branch in main n_plus_one helper slow_query; do
  rm -rf "$LAB/redmine-$branch"
  cp -r /usr/share/redmine "$LAB/redmine-$branch"
done

# The list of issues counts each row's notes by itself.
sed -i '/<tr id="issue-/a\    <% Journal.where(journalized_id: issue.id).count %>' \
  "$LAB/redmine-n_plus_one/app/views/issues/_list.html.erb"

# Every page calls a new helper, which costs about 2% of the CPU time.
sed -i '/def page_header_title/i\  def page_checksum\n    (1..18_000).sum { |number| number * number % 7 }\n  end\n' \
  "$LAB/redmine-helper/app/helpers/application_helper.rb"
sed -i '/<%= page_header_title %>/a\    <% page_checksum %>' "$LAB/redmine-helper/app/views/layouts/base.html.erb"

# Every branch gets 30,000 more notes, of issues that are never shown. One branch loses the indexes that find notes.
python3 - <<'PYTHON'
import os, shutil, sqlite3

for branch in ("main", "n_plus_one", "helper", "slow_query"):
    path = shutil.copy(f"{os.environ['LAB']}/seed.sqlite3", f"{os.environ['LAB']}/seed-{branch}.sqlite3")
    with sqlite3.connect(path) as database:
        notes = "INSERT INTO journals (journalized_id, journalized_type, created_on) VALUES (?, 'Issue', '2020-01-01')"
        database.executemany(notes, [(number,) for number in range(1000, 31_000)])
        indexes = "SELECT name FROM sqlite_master WHERE tbl_name = 'journals' AND type = 'index' AND sql LIKE '%journalized%'"
        for (name,) in database.execute(indexes).fetchall() if branch == "slow_query" else ():
            database.execute(f"DROP INDEX {name}")
PYTHON
