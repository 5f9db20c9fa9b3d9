name: wayfix
version: 0.1.0
profile: wayfix
require-dbt-version: [">=1.11.0", "<1.12.0"]

flags:
  send_anonymous_usage_stats: false
  indirect_selection: buildable
  require_generic_test_arguments_property: true

on-run-start: "{{ wayfix.check_settings() }}{{ wayfix.forget_removed_models() }}; select wayfix._analyze_evidence()"
on-run-end: "{{ wayfix.record_passed_tests(results) }}"

models:
  wayfix:
    # dbt's own `table` and `view` drop with CASCADE, which would take analysts' views with them.
    +materialized: refilled_table
    staging:
      +materialized: kept_view
      +schema: staging
    intermediate:
      +schema: intermediate
    marts:
      +schema: analytics
    reporting:
      +materialized: kept_view
      +schema: reporting
