models:
  - name: int_towers_packed
    description: One row, with all tower sites as one packed value.
    data_tests:
      - grain: {arguments: {columns: [n_sites]}, config: {tags: [thorough]}}
    columns:
      - {name: n_sites, description: "Different positions, once for each unbroken period of service."}
      - {name: towers, description: "Longitude, latitude, and first and last Unix second of each, as big-endian doubles. NULL without any."}

  - name: int_linear_models_fitted
    description: One row, the version of the linear models that is in use; none without ground truth.
    data_tests:
      - grain: {arguments: {columns: [name]}, config: {tags: [thorough]}}
    columns:
      - {name: name, description: Its name in wayfix.fitted_models.}
      - {name: version, description: Rises with each fit.}
      - {name: origin, description: Always fitted.}
      - {name: stored_at, description: When it was fitted.}
      - {name: n_rows, description: Fixes that it was fitted to.}
      - {name: parameters, description: A result of wayfix.fit_linear for each configuration and response.}
      - {name: scores, description: NULL; each model holds its own.}
      - {name: provenance, description: The version of the code that fitted it.}

  - name: int_calibration_checked
    description: One row, with the reason to give for fixes that no error model judges.
    data_tests:
      - grain: {arguments: {columns: [reason]}, config: {tags: [thorough]}}

  - name: int_tracks_predicted
    description: One row per non-reference device and day with measured fixes; packed values only where a model judged it.
    data_tests:
      - grain: {arguments: {columns: [device_id, day]}, config: {tags: [thorough]}}
    columns:
      - {name: day, description: The UTC day.}
      - {name: model_version, description: Version of analytics.error_model.}
      - {name: predictions, description: "A vertex per fix: the 68% and 95% radius (0 for none), the inputs and the refusal."}
