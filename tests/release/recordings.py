"""The commands that made stored/. A name starts with the folder of its release, in which the command ran."""

# The arguments of `record`, by folder.
FINISHED = {
    "8504865/server": "server.toml --runs 3",
    "8504865/server-until-decided": "server.toml --runs 8 --until-decided --gzip",
    "8504865/command": "command.toml --runs 3 --gzip",
    "8504865/command-until-decided": "command.toml --runs 8 --until-decided",
    "967c0cd/turns": "turns.toml --runs 3",
    "967c0cd/duet": "duet.toml --runs 3 --gzip",
    "967c0cd/sessions": "sessions.toml --runs 3 --gzip",
    "967c0cd/ruby": "ruby.toml --runs 3 --gzip",
    "967c0cd/command-turns": "command-turns.toml --runs 3 --gzip",
    "967c0cd/command-duet": "command-duet.toml --runs 3",
    "967c0cd/gated": "rounds.toml --runs 8 --until-decided --max-regression 5% --metric request_mean --margin 2% --gzip",  # noqa: E501
    "df7157c/ruby": "ruby.toml --runs 3 --gzip",
    "df7157c/refs": "refs.toml --runs 3 --gzip",
}
INTERRUPTED = {
    "8504865/server-interrupted": "server.toml --runs 3",
    "8504865/command-interrupted": "command.toml --runs 8 --until-decided --gzip",
    # Release 8504865 made these two as well, since its own stored server keeps no log.
    "967c0cd/8504865-rounds-interrupted": "rounds.toml --runs 3 --gzip",
    "967c0cd/8504865-threads-interrupted": "threads.toml --runs 3 --gzip",
    "967c0cd/rounds-interrupted": "rounds.toml --runs 3 --gzip",
    "967c0cd/threads-interrupted": "threads.toml --runs 3 --gzip",
    "967c0cd/turns-interrupted": "turns.toml --runs 3",
    "967c0cd/duet-interrupted": "duet.toml --runs 3 --gzip",
    "967c0cd/sessions-interrupted": "sessions.toml --runs 3 --gzip",
    "967c0cd/ruby-interrupted": "ruby.toml --runs 3 --gzip",
    "967c0cd/gated-interrupted": "turns.toml --runs 5 --until-decided --max-regression 5% --gzip",
    "967c0cd/command-turns-interrupted": "command-turns.toml --runs 3 --gzip",
    "967c0cd/command-duet-interrupted": "command-duet.toml --runs 3 --gzip",
    "df7157c/ruby-interrupted": "ruby.toml --runs 3 --gzip",
}
EXPORTS = {name: f"compare {name.partition('/')[2]}" for name in FINISHED} | {
    "8504865/several-candidates": "compare server --by round",
    "8504865/suite": "compare hyperfine/before.json hyperfine/after.json",
    "967c0cd/sessions-endpoints": "compare sessions --endpoints",
    "967c0cd/duet-endpoints": "compare duet --endpoints",
    "967c0cd/ruby-endpoints": "compare ruby --endpoints --metric allocations",
    "967c0cd/several-candidates-endpoints": "compare turns --by round --endpoints",
    "df7157c/explained": "compare ruby --endpoints --explain --metric queries",
    "df7157c/budget": "compare ruby --within queries<3",
    "df7157c/gate": "gate ruby --baseline fast --metric queries",
    "df7157c/trend": "trend history.csv --better lower --max-regression 5% --recent 15",
}
