models:
  - name: radio_maps
    description: One row per kind of signal, fitted to the loaded surveys and to all scans that have ground truth.
    data_tests:
      - grain: {arguments: {columns: [signal]}, config: {tags: [thorough]}}
    columns:
      - {name: signal, description: "cell, or wifi for any other named transmitter."}
      - {name: n_scans, description: Scans that the map was fitted to.}
      - {name: radio_map, description: "The map, as wayfix.predict_fingerprints takes it."}
      - {name: path_loss, description: "wayfix.fit_path_loss of the scans of even (0) and odd (1) hours, UTC."}

  - name: computed_positions
    description: One row per scan and method that applies to it, computed without the device's own fixes.
    data_tests:
      - grain: {arguments: {columns: [scan_id, method]}, config: {tags: [thorough]}}
    columns:
      - &method {name: method, description: "The kind of signal and the way of computing, such as cell_serving or wifi_blend."}
      - &radius {name: accuracy_m, description: "Radius that should hold the truth 68% of the time, in metres."}
      - &reason {name: reason, description: Why the method gave no position. NULL if it gave one.}
      - &scan {name: scan_id, description: "Key of all that a device heard of one kind of signal at one instant."}
      - {name: building, description: "The building, where the survey names it."}
      - {name: floor, description: "The floor, where the survey gives it."}

  - name: computed_errors
    description: One row per row of computed_positions whose scan has ground truth.
    data_tests:
      - grain: {arguments: {columns: [scan_id, method]}, config: {tags: [thorough]}}
    columns:
      - *method
      - *radius
      - *reason
      - *scan
      - {name: error_m, description: Geodesic metres from the computed to the true position.}
      - {name: is_hit, description: Whether the error is smaller than the radius.}
      - {name: true_lon, description: Longitude of the true position.}
      - {name: true_lat, description: Latitude of the true position.}

  - name: habitual_routes
    description: One row per way that a device has repeatedly taken in one direction.
    data_tests:
      - grain: {arguments: {columns: [device_id, route]}, config: {tags: [thorough]}}
    columns:
      - {name: route, description: "Rank among the device's routes, from 1 for the most taken."}
      - {name: n_trips, description: Trips that took it.}
      - {name: origin_place_id, description: The place that most of them left.}
      - {name: destination_place_id, description: The place that most of them reached.}
      - {name: usual_hour, description: The local hour in which most of them started.}
      - {name: median_duration_s, description: "Their median duration, in seconds."}
      - {name: median_length_m, description: "Their median length, in metres."}
      - {name: max_deviation_m, description: "The greatest Frechet distance of one from the typical trip, in metres."}
      - {name: typical_trip_id, description: The most central of them.}
      - {name: trip_ids, description: "All of them, in order of time."}
      - {name: geom, description: The line of the typical trip.}
