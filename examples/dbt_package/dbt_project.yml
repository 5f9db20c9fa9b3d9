name: my_cases
profile: my_cases

flags:
  send_anonymous_usage_stats: false
  # A test of wayfix runs only when all that it reads is built.
  indirect_selection: buildable

# wayfix's unit tests need its way of reading column types.
dispatch:
  - macro_namespace: dbt
    search_order: [my_cases, wayfix, dbt]
