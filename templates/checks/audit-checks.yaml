# Run these with `ghost-runtime audit --verbose`. With `stop.require_audit_pass`, the critical ones
# also run before the agent ends a turn that changed files.
#
# A check is a `builtin`, or a shell `command` with an optional `validator`:
#
#   - name: licences
#     command: make check-licences
#     critical: true     # a failure blocks the stop (the default)
#     optional: false    # true turns a failure into a warning
#
# A built-in that does not apply, such as a git check outside a repository, is skipped.

checks:
  - builtin: config-valid
    description: The config and the store load

  - builtin: no-dead-file-paths
    description: Every rule file exists

  - builtin: rules-not-empty
    description: Every rule has some text

  - builtin: db-integrity
    description: The database is not damaged

  # Both scans also use your own regexes in checks/sensitive-patterns.txt, one a line. Keep that
  # file out of git. To accept a line, put ghost:allow on it; to skip files, list globs in `exclude`.
  - builtin: no-new-sensitive-data
    description: No secret in the lines that the turn added

  - builtin: no-sensitive-data
    description: No secret in any file that git does not ignore
    critical: false

  - builtin: no-hardcoded-paths
    description: No rule file is named by a path that only one machine has
    critical: false

  - builtin: cross-check-clean
    description: Every expected count is as expected
    critical: false

  - builtin: no-orphaned-records
    description: No database row refers to one that is gone
    critical: false

  - builtin: memory-index-under-limit
    description: MEMORY.md is short enough to load whole
    limit: 200 # lines
    critical: false

  - builtin: disk-space-sufficient
    description: The disk has room
    limit: 500 # MB
    critical: false
    optional: true

  - builtin: no-large-temp-files
    description: No big .tmp, .log or .bak file is left lying around
    limit: 50 # MB
    critical: false
    optional: true

  - builtin: git-clean
    description: Nothing is uncommitted
    critical: false
    optional: true

  - builtin: git-pushed
    description: Every commit is on a remote
    critical: false
    optional: true
