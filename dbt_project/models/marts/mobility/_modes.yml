models:
  - name: mode_model
    description: The transport mode model in use, with its held-out scores. No row while the stated rules decide.
    data_tests:
      - grain: {arguments: {columns: [version]}, config: {tags: [thorough]}}
    columns:
      - {name: version, description: Version of the model called modes in wayfix.fitted_models.}
      - {name: stored_at, description: When it was fitted.}
      - {name: n_labelled_legs, description: Labelled periods of ten fixes or more that it learned from.}
      - {name: modes, description: The modes that it has seen. The others are left to the rules.}
      - {name: trust, description: "Weight of the learned trees beside the rules, from 0 to 1: the best of a few on held-out data."}
      - {name: held_out_by, description: "What the scores' folds keep apart: subject, or day with fewer than three subjects."}
      - {name: n_scored_legs, description: Labelled periods that a model without their fold could be scored on.}
      - {name: accuracy, description: "Share of those that it got right, from 0 to 1. NULL if there are none."}
      - {name: accuracy_of_rules, description: The same for the stated rules.}
      - {name: confusion, description: "Counts by true mode (rows) and predicted mode, in the order walk, bike, bus, car, rail."}

  - name: legs
    description: One row per part of a trip that has one transport mode. A trip's legs cover it without overlap.
    data_tests:
      - grain: {arguments: {columns: [leg_id]}}
    columns:
      - {name: leg_id, description: "Key of the leg, made from its device and start."}
      - {name: trip_id, description: Key of its trip.}
      - {name: mode, description: "walk, bike, bus, car or rail, as inferred, also where a label exists. NULL above 100 m/s, as for a flight."}
      - {name: probability, description: "The classifier's belief in that mode, from 0 to 1. It is not calibrated."}
      - {name: model_version, description: Version of the learned model. NULL where the stated rules decided.}
      - {name: duration_s, description: Seconds from start to end.}
      - {name: length_m, description: "Metres along the fixes, thinned to one every 2 s."}
      - {name: mean_speed_mps, description: Length over duration.}
      - {name: speed_p95_mps, description: "95th percentile of speed over time, at most 90."}
      - {name: acceleration_p95_mps2, description: "95th percentile of absolute acceleration while moving, at most 5."}
      - {name: heading_changes_per_km, description: Steps per km that turn by over 19 degrees.}
      - {name: stops_per_km, description: Steps per km slower than 3.4 m/s.}
      - {name: velocity_changes_per_km, description: Steps per km whose speed changes by over 26%.}
