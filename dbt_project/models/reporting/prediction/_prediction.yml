models:
  - name: destination_accuracy
    description: One row per method, fraction of the trip and kind of destination, each predicted from earlier data alone.
    data_tests:
      - grain: {arguments: {columns: [method, fraction, destinations]}, config: {tags: [thorough]}}
    columns:
      - &method {name: method, description: "The predictor: default, or one that it is compared with."}
      - {name: fraction, description: "Share of the trip's duration that had passed: 0.25, 0.5 or 0.75."}
      - &destinations {name: destinations, description: "all, new or known."}
      - {name: n_trips, description: Number of trips.}
      - {name: median_error_m, description: Median metres from the best guess to the true destination.}
      - {name: p90_error_m, description: 90th percentile of the same.}
      - &top_1 {name: top_1, description: "Share in which the truth ranked first, from 0 to 1."}
      - &top_5 {name: top_5, description: Share in which it ranked among the first five.}

  - name: next_place_accuracy
    description: One row per method and kind of next place, each predicted on leaving, from earlier data alone.
    data_tests:
      - grain: {arguments: {columns: [method, destinations]}, config: {tags: [thorough]}}
    columns:
      - *method
      - *destinations
      - {name: n_visits, description: Number of predicted visits.}
      - *top_1
      - *top_5
