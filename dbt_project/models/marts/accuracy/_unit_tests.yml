unit_tests:
  - name: an_error_equal_to_the_radius_is_a_miss
    model: fix_errors
    given:
      - input: ref('int_fixes_located')
        rows:
          - {fix_id: 1, accuracy_m: 10, error_m: 9.999}
          - {fix_id: 2, accuracy_m: 10, error_m: 10}
          - {fix_id: 3, accuracy_m: null, error_m: 10}
          - {fix_id: 4, accuracy_m: 10, reason: reference_gap}
      - input: ref('stg_raw__devices')
        rows: []
    expect:
      rows:
        - {fix_id: 1, is_hit: true}
        - {fix_id: 2, is_hit: false}
        - {fix_id: 3, is_hit: null}

  - name: a_bin_holds_its_upper_edge
    model: accuracy_distributions
    given:
      - input: ref('fix_errors')
        rows:
          - {configuration: GPS, error_m: 0}
          - {configuration: GPS, error_m: 9.9}
          - {configuration: GPS, error_m: 10}
          - {configuration: GPS, error_m: 1000}
    expect:
      rows:
        - {measure: error, up_to_m: 0.1, n_fixes: 1, cumulative_share: 0.25}
        - {measure: error, up_to_m: 10, n_fixes: 2, cumulative_share: 0.75}
        - {measure: error, up_to_m: 1000, n_fixes: 1, cumulative_share: 1}
