# Every key is optional, and the values shown are the defaults or examples. Remove the # to use one.
# The brief is in board/project.md.

# project:
#   tech_stack: {language: Go, database: SQLite}

# The gate. A command that you set here is fixed; the team chooses the others (board/checks.yaml).
# checks:
#   setup: npm ci
#   lint: npm run lint
#   test: npm test

# limits:
#   max_cycle_time: 35m         # no new turn starts after this
#   max_cycle_turns: 60
#   max_attempts: 3             # for each kind of failure of one story
#   max_daily_turns: 1000
#   max_daily_cost_usd: 100     # counts only when an API key pays
#   max_five_hour_percent: 80   # leave the rest of a subscription to you
#   max_weekly_percent: 90
#   turn_timeout: 30m

# questions: assume             # or wait: hold the work until you answer
# land: auto                    # or manual: `aiteam story approve ID` lands each story

# Alerts and `aiteam report --notify` go to this command's standard input, or to a webhook's URL.
# notify: mail -s aiteam me@example.com
