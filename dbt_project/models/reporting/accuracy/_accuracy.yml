models:
  - name: hit_rates
    description: One row per configuration, and per value of a logbook column or positioning method within it.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level]}, config: {tags: [thorough]}}
    columns:
      - {name: factor, description: "What the row is grouped by: all, environment, transport, weather, traffic or method."}
      - {name: hit_rate, description: "Share of the fixes with a radius whose error is smaller than it, from 0 to 1."}
      - {name: hit_rate_low, description: Lower end of its 95% interval.}
      - {name: hit_rate_high, description: Upper end of its 95% interval.}
      - {name: median_accuracy_m, description: "Median claimed radius, in metres."}
      - {name: median_error_m, description: "Median error, in metres."}
      - {name: p95_error_m, description: "95th percentile of the error, in metres."}
      - {name: radius_factor_68, description: What each claimed radius must be multiplied by to hold 68% of these fixes.}

  - name: error_distributions
    description: One row per configuration, factor, level, measure and distance, four to a factor of ten from 1 m to 10 km.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level, measure, up_to_m]}, config: {tags: [thorough]}}
    columns:
      - {name: measure, description: "accuracy for the claimed radius, or error."}
      - {name: up_to_m, description: "The distance in metres, to three digits."}
      - {name: cumulative_share, description: Share of the fixes at or below it.}

  - name: sampled_errors
    description: One row per fix with ground truth. In a large workspace, a repeatable sample of about max_calibration_fixes.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: error_m, description: Geodesic metres from the fix to the true position.}
      - {name: is_hit, description: Whether the error is smaller than the claimed radius. NULL without a radius.}

  - name: radius_coverage
    description: One row per error model, configuration and promised share, scored on data that it was not fitted to.
    data_tests:
      - grain: {arguments: {columns: [model, configuration, promised_share]}, config: {tags: [thorough]}}
    columns:
      - {name: model, description: "calibrated, a variant of it, claimed_radius, or an interval of the linear model."}
      - {name: configuration, description: "The configuration, or all."}
      - {name: promised_share, description: "Share of errors that it promises to hold, from 0 to 1."}
      - {name: held_share, description: Share of errors that it held.}
      - {name: median_width_m, description: "Median radius, or for a two-sided interval its median width, in metres."}
      - {name: n_unanswered, description: Fixes that got no answer. They count as misses.}
