models:
  - name: fix_errors
    description: One row per measured fix that has ground truth.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: error_m, description: Geodesic metres from the fix to the true position.}
      - {name: is_hit, description: Whether the error is smaller than the claimed radius. NULL without a radius.}
      - {name: true_lon, description: Longitude of the true position.}
      - {name: true_lat, description: Latitude of the true position.}
      - {name: reference_device, description: The device that gave the true position. NULL for a surveyed one.}
      - {name: reference_gap_s, description: Seconds between the two reference points used. 0 for one at the same instant.}

  - name: fixes_without_truth
    description: One row per position of a non-reference device that is not in fix_errors.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - name: reason
        description: >-
          not_paired, outside_logbook, no_reference, reference_gap, segment_break, references_disagree, path_point
          or flagged.

  - name: truth_coverage
    description: One row per non-reference device and outcome. A device's rows add up to its rows in fixes.
    data_tests:
      - grain: {arguments: {columns: [device_id, outcome]}, config: {tags: [thorough]}}
    columns:
      - {name: outcome, description: "has_truth, or a reason of fixes_without_truth."}

  - name: accuracy_by_configuration
    description: One row per configuration, over its fixes that have ground truth.
    data_tests:
      - grain: {arguments: {columns: [configuration]}}
    columns: &statistics
      - {name: hit_rate, description: "Share of the fixes with a radius whose error is smaller than it, from 0 to 1."}
      - {name: hit_rate_low, description: "Lower end of the 95% interval of the hit rate, allowing for correlated fixes. NULL with only one unit to resample."}
      - {name: hit_rate_high, description: Upper end of that interval.}
      - {name: median_accuracy_m, description: "Median claimed radius, in metres."}
      - {name: rms_accuracy_m, description: "Root mean square of the claimed radius, in metres."}
      - {name: p68_accuracy_m, description: "68th percentile of the claimed radius, in metres."}
      - {name: p95_accuracy_m, description: "95th percentile of the claimed radius, in metres."}
      - {name: median_error_m, description: "Median error, in metres."}
      - {name: rms_error_m, description: "Root mean square error, in metres."}
      - {name: p68_error_m, description: "68th percentile of the error, in metres."}
      - {name: p95_error_m, description: "95th percentile of the error, in metres."}
      - {name: radius_factor_68, description: What each claimed radius must be multiplied by to hold 68% of these fixes.}
      - {name: radius_factor_95, description: What each claimed radius must be multiplied by to hold 95% of these fixes.}
      - {name: n_with_radius, description: Fixes that claimed a radius.}
      - {name: n_hits, description: Fixes whose error is smaller than their radius.}
      - {name: resampled_unit, description: "What the interval resamples: experiment, day, hour or 10 minutes."}
      - {name: n_resampled_units, description: How many of those there are.}

  - name: accuracy_by_condition
    description: One row per configuration and value of a logbook column, over its fixes that have ground truth.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level]}}
    columns: *statistics

  - name: accuracy_by_method
    description: >-
      One row per configuration and method: device for the device's own fixes, such as Google's, or a method of
      computed_positions.
    data_tests:
      - grain: {arguments: {columns: [configuration, method]}}
    columns: *statistics

  - name: accuracy_distributions
    description: One row per configuration, factor, level, measure and occupied bin. It is both histogram and CDF.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level, measure, up_to_m]}, config: {tags: [thorough]}}
    columns:
      - {name: measure, description: "accuracy for the claimed radius, or error."}
      - {name: above_m, description: "Lower edge of the bin, in metres. There are 20 bins to a factor of ten."}
      - {name: up_to_m, description: "Upper edge of the bin, included."}
      - {name: share, description: Share of the fixes that fall in the bin.}
      - {name: cumulative_share, description: Share of the fixes at or below the upper edge.}

  - name: experiment_durations
    description: One row per configuration, environment and transport in the logbook.
    data_tests:
      - grain: {arguments: {columns: [configuration, environment, transport]}, config: {tags: [thorough]}}
    columns:
      - {name: n_experiments, description: Number of experiments.}
      - {name: duration_s, description: "Logged seconds, summed over devices."}

  - name: clock_offsets
    description: One row per device, UTC day and reference, with the shift in time that fits the two tracks best.
    data_tests:
      - grain: {arguments: {columns: [device_id, day, reference_device]}, config: {tags: [thorough]}}
    columns:
      - {name: day, description: "The day in UTC, by the device's clock."}
      - {name: reference_device, description: The reference that it was compared with.}
      - {name: verdict, description: "in_step, offset, or inconclusive when there is too little movement or too much error to tell."}
      - {name: offset_s, description: Seconds by which the device's times are later than the reference's. NULL when inconclusive.}
      - {name: n_fixes, description: Fixes on the move that were compared.}
      - {name: median_error_m, description: "Their median error with the times as recorded, in metres."}
      - {name: median_corrected_error_m, description: Their median error with the offset taken off.}
