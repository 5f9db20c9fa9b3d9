models:
  - name: destination_model
    description: One row, or none without trips and stays. The fitted parameters of the destination and next-place predictors.
    data_tests:
      - grain: {arguments: {columns: [name]}, config: {tags: [thorough]}}
    columns:
      - {name: name, description: Its name in wayfix.fitted_models.}
      - {name: version, description: "Counts the fits, from 1."}
      - {name: origin, description: fitted.}
      - {name: stored_at, description: When it was fitted.}
      - {name: n_rows, description: Trips and stays in the workspace then.}
      - {name: parameters, description: "Under trips and visits, a list of fits, each on earlier data and in force from the Unix second from_s."}
      - {name: scores, description: "NULL: see destination_scores and next_place_scores."}
      - {name: provenance, description: The version of the code that fitted it.}

  - name: destination_backtests
    description: One row per trip, method and fraction. What was predicted part of the way, from earlier data alone.
    data_tests:
      - grain: {arguments: {columns: [trip_id, method, fraction]}, config: {tags: [thorough]}}
    columns:
      - {name: trip_id, description: Key of the trip.}
      - &trip_method {name: method, description: "default, predestination, predestination_without_<term>, or the baselines current_position and most_frequent."}
      - &fraction {name: fraction, description: "Share of the trip's duration that had passed: 0.25, 0.5 or 0.75. No method is told it."}
      - {name: predicted_at, description: The instant of the prediction.}
      - {name: predicted_lon, description: Longitude of the method's one best guess.}
      - {name: predicted_lat, description: Latitude of the same.}
      - {name: destination_lon, description: Longitude of the true destination.}
      - {name: destination_lat, description: Latitude of the same.}
      - {name: error_m, description: Geodesic metres between the two.}
      - &probability {name: probability, description: "Probability that the method gave its likeliest known place, or cell."}
      - {name: true_rank, description: "Rank of the listed place within 300 m of the destination, or of the cell that holds it. NULL if there is none."}
      - {name: is_new, description: Whether no earlier trip of the device ended within 500 m of the destination.}
      - {name: n_earlier_trips, description: Trips of the device before this one.}
      - &fitted_on {name: n_fitted_on, description: "Earlier trips or visits, of all devices, that the parameters were fitted on. 0 for the defaults."}
      - &version {name: model_version, description: Version of destination_model.}

  - name: destination_scores
    description: One row per method, fraction and kind of destination, over the trips that every method was tried on.
    data_tests:
      - grain: {arguments: {columns: [method, fraction, destinations]}, config: {tags: [thorough]}}
    columns:
      - *trip_method
      - *fraction
      - &destinations {name: destinations, description: "all, new or known."}
      - {name: n_trips, description: Number of trips.}
      - &subjects {name: n_subjects, description: Number of subjects that they come from.}
      - {name: median_error_m, description: Median error in metres.}
      - {name: p90_error_m, description: 90th percentile of the error.}
      - {name: share_within_1_km, description: Share with an error under 1 km.}
      - &top_1 {name: top_1, description: "Share in which the truth ranked first, from 0 to 1."}
      - &top_5 {name: top_5, description: Share in which it ranked among the first five.}
      - &mean_probability {name: mean_probability, description: "Mean probability of the first. Over all destinations, a calibrated method's equals top_1."}

  - name: next_place_backtests
    description: One row per departure from a place and method. What was predicted on leaving, from earlier data alone.
    data_tests:
      - grain: {arguments: {columns: [device_id, left_at, method]}, config: {tags: [thorough]}}
    columns:
      - {name: left_at, description: "End of the visit, and the instant of the prediction."}
      - {name: arrived_at, description: Start of the next recorded visit to another place.}
      - {name: stayed_s, description: Seconds that it lasted.}
      - &visit_method {name: method, description: "default, markov_<order>, lempel_ziv, or the baseline most_frequent."}
      - {name: predicted_lon, description: Longitude of the likeliest known place.}
      - {name: predicted_lat, description: Latitude of the same.}
      - *probability
      - {name: true_rank, description: Rank of the true next place among the known ones. NULL if it is not listed.}
      - {name: is_new, description: "Whether the true next place is none of those of the last 1,000 visits."}
      - {name: arrives_from, description: "Start of the 80% interval for arriving at the true next place. Only for default, and a known place."}
      - {name: arrives_at, description: Median predicted arrival.}
      - {name: arrives_by, description: End of that interval.}
      - {name: stay_low_s, description: Low end of the 80% interval for the seconds of the stay there.}
      - {name: stay_s, description: Median predicted seconds of the stay.}
      - {name: stay_high_s, description: High end of that interval.}
      - {name: n_earlier_visits, description: Visits of the device before the predicted one.}
      - *fitted_on
      - *version

  - name: next_place_scores
    description: One row per method and kind of next place. A new place is a miss for every method.
    data_tests:
      - grain: {arguments: {columns: [method, destinations]}, config: {tags: [thorough]}}
    columns:
      - *visit_method
      - *destinations
      - {name: n_visits, description: Number of predicted visits.}
      - *subjects
      - *top_1
      - *top_5
      - *mean_probability
      - {name: arrival_coverage, description: Share of arrivals inside their 80% interval.}
      - {name: stay_coverage, description: Share of stays whose length was inside its 80% interval.}
