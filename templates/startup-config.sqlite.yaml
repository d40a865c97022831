# This project's rules, checks, settings, backlog and facts are in the database named below.
# List and change them with `ghost-runtime rule`, `check`, `config`, `backlog` and `fact`.

store: sqlite
database: {{database}}
