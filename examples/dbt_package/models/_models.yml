models:
  - name: fixes_per_day
    description: One row per device and UTC day.
    columns:
      - name: n_fixes
        data_tests: [not_null]
