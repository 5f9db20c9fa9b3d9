models:
  - name: calibration_fixes
    description: >-
      One row per fix that the error models are fitted to: all of fix_errors, or in a large workspace a repeatable sample.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: error_m, description: Geodesic metres from the fix to the true position.}
      - {name: grouped_by, description: "experiment, or without a logbook day or 3 hours."}
      - {name: group_name, description: The experiment or block of time that is held out as a whole.}
      - {name: tower_1_distance_m, description: Metres from the reported position to the nearest tower site. NULL beyond 35 km.}
      - {name: tower_2_distance_m, description: Metres to the second nearest.}
      - {name: tower_3_distance_m, description: Metres to the third nearest.}
      - {name: tower_1_angle_deg, description: "Direction of the nearest tower site, clockwise from north."}
      - {name: tower_2_angle_deg, description: Direction of the second nearest.}
      - {name: tower_3_angle_deg, description: Direction of the third nearest.}

  - name: error_model
    description: One row, the calibrated model behind fix_predictions; none when there is too little calibration data.
    data_tests:
      - grain: {arguments: {columns: [name]}, config: {tags: [thorough]}}
    columns:
      - {name: name, description: Its name in wayfix.fitted_models.}
      - {name: version, description: Rises with each fit or import.}
      - {name: origin, description: "fitted in this workspace, or imported."}
      - {name: stored_at, description: When it was fitted or imported.}
      - {name: n_rows, description: Fixes that it was fitted to.}
      - {name: parameters, description: "Its inputs, weights, calibration curves and the kinds of fix that it knows."}
      - {name: scores, description: Its held-out scores; error_model_scores shows them as rows.}
      - {name: provenance, description: "The files, days, groups and code that it rests on."}

  - name: fix_predictions
    description: One row per measured fix of a non-reference device, with the radii that hold its true position.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: radius_68_m, description: Metres within which the true position lies 68% of the time. NULL with a reason.}
      - {name: radius_95_m, description: The same for 95%. wayfix.predict_radius gives any other level.}
      - name: reason
        description: >-
          Why there is no radius: no_calibration_data, too_little_calibration_data, unfamiliar_source, unfamiliar_radius,
          unfamiliar_sampling, unfamiliar_speed, unfamiliar_jump or flagged.
      - {name: inputs, description: "Which calibration applies, added up: 1 claimed radius, 2 source, 4 towers, 8 no other fix within 45 s."}
      - {name: model_version, description: Version of error_model. NULL when none was used.}
      - {name: day, description: "The UTC day. A filter on it is quick, as whole days are unpacked."}

  - name: error_model_scores
    description: >-
      One row per model, configuration and level, scored on experiments or blocks of time that the model was not fitted to.
      An imported model brings the scores from its lab.
    data_tests:
      - grain: {arguments: {columns: [model, configuration, level]}, config: {tags: [thorough]}}
    columns:
      - name: model
        description: >-
          calibrated; the same without_radius, without_towers or on tracks thinned to a fix every_5_minutes; claimed_radius
          scaled as if errors were Gaussian; or an interval of the linear model of the error.
      - {name: configuration, description: The configuration. NULL for all together.}
      - {name: level, description: "The share of errors that it promises to hold, from 0 to 1."}
      - {name: n_groups, description: Experiments or blocks of time.}
      - {name: n_unanswered, description: Fixes that got no answer. They count as misses.}
      - {name: coverage, description: The share of errors that it held.}
      - {name: median_width_m, description: "Median radius, or for a two-sided interval its median width, in metres."}
      - {name: model_version, description: Version of error_model or of linear_models.}

  - name: linear_models
    description: >-
      One row per configuration and response: the Timeline paper's model on the three nearest towers, environment and
      transport, with its data checks and the terms that were selected.
    data_tests:
      - grain: {arguments: {columns: [configuration, response]}, config: {tags: [thorough]}}
    columns:
      - &response {name: response, description: "accuracy_m for the claimed radius, or error_m."}
      - &n_observations {name: n_observations, description: Fixes with a value for the response and every variable used.}
      - {name: n_incomplete, description: Fixes left out for lack of one.}
      - &n_groups {name: n_groups, description: Experiments or blocks of time.}
      - {name: unused_variables, description: "Variables left out before selection, each with the reason."}
      - {name: terms, description: The terms that stepwise selection kept.}
      - {name: r_squared, description: Share of the variance explained in the fitted data.}
      - {name: residual_sd_m, description: "Standard deviation of the residuals, in metres."}
      - {name: reason, description: Why there is no model.}
      - &model_version {name: model_version, description: Rises with each fit.}
      - {name: model, description: "The model, for wayfix.predict_linear."}

  - name: linear_coefficients
    description: One row per linear model and coefficient. Standard errors take fixes as independent, so they are too small.
    data_tests:
      - grain: {arguments: {columns: [configuration, response, term]}, config: {tags: [thorough]}}
    columns:
      - *response
      - &ordinal {name: ordinal, description: Place within the model.}
      - {name: term, description: "A variable, a level in brackets, a sine or cosine, a product (:) or a square (^2)."}
      - {name: estimate, description: Metres per unit of the term.}
      - {name: standard_error, description: Of the estimate.}
      - {name: t_value, description: The estimate over its standard error.}
      - {name: p_value, description: Two-sided.}
      - {name: confidence_low, description: Lower end of the 95% confidence interval.}
      - {name: confidence_high, description: Its upper end.}
      - *model_version

  - name: linear_tests
    description: One row per linear model and F test or residual diagnostic.
    data_tests:
      - grain: {arguments: {columns: [configuration, response, test, term]}, config: {tags: [thorough]}}
    columns:
      - *response
      - *ordinal
      - name: test
        description: >-
          regression, term, addition or addition_by_group (whether weather or traffic matters, counting each fix or each
          experiment once); skewness, kurtosis, jarque_bera, durbin_watson, largest_cooks_distance, breusch_pagan or reset.
      - {name: term, description: The term or variable tested.}
      - {name: statistic, description: "F, chi-squared or the diagnostic's own value."}
      - {name: df, description: Degrees of freedom.}
      - {name: residual_df, description: Degrees of freedom of an F test's denominator.}
      - {name: p_value, description: NULL for a diagnostic that is no test.}
      - {name: sum_of_squares, description: Explained by what an F test tests.}
      - *model_version

  - name: linear_intervals
    description: One row per linear model, kind of 95% interval and way of scoring. It is the Timeline paper's table 7.
    data_tests:
      - grain: {arguments: {columns: [configuration, response, scored_on, interval_kind]}, config: {tags: [thorough]}}
    columns:
      - *response
      - {name: scored_on, description: "fitted, as in the paper, or held_out in five folds of whole groups."}
      - name: interval_kind
        description: >-
          mean_confidence_interval, for the average response, as in the paper; prediction_interval, for one fix; or the
          one-sided upper_prediction_bound, whose width is the bound itself.
      - *n_observations
      - *n_groups
      - {name: n_unanswered, description: Held-out fixes of a kind that was not fitted. They count as misses.}
      - {name: coverage, description: Share of the observations inside their interval.}
      - {name: mean_predicted_m, description: "Mean prediction, in metres."}
      - {name: sd_predicted_m, description: Standard deviation of the predictions.}
      - {name: mean_width_m, description: "Mean width of the interval, in metres."}
      - {name: sd_width_m, description: Standard deviation of the widths.}
      - {name: median_width_m, description: Median width.}
      - *model_version
