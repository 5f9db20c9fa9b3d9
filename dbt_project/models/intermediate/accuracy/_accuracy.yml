models:
  - name: int_truth_missed
    description: One row per fix without ground truth of a paired device, and one for all fixes of any other non-reference device.
    data_tests:
      - grain: {arguments: {columns: [device_id, fix_id]}, config: {tags: [thorough]}}

  - name: int_periods_paired
    description: >-
      One row per device and period in which the user has said what its ground truth is: a logbook row, or all time
      for a device of a named subject that has a reference.
    data_tests:
      - grain: {arguments: {columns: [device_id, started_at]}}

  - name: int_fixes_located
    description: One row per usable measured fix in such a period that has a surveyed position or reference points on both sides.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}}

  - name: int_errors_summarised
    description: One row per configuration, factor and level, with the statistics of its radii and errors.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level]}, config: {tags: [thorough]}}

  - name: int_hit_rates_resampled
    description: One row per configuration, factor and level that has radii, with the interval of its hit rate.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level]}, config: {tags: [thorough]}}
