models:
  - name: daily_mobility
    description: One row per device and local day on which it had a stay or began a trip.
    data_tests:
      - grain: {arguments: {columns: [device_id, day]}, config: {tags: [thorough]}}
    columns:
      - {name: day, description: The local day.}
      - {name: day_number, description: "Calendar days into the device's record, counted from 1."}
      - &trips {name: n_trips, description: Number of trips.}
      - &new {name: n_new_destinations, description: Trips that ended in the first stay at a place.}
      - &length {name: length_m, description: Metres of the trips.}

  - name: trip_rhythms
    description: One row per device, observed weekday and local hour of departure.
    data_tests:
      - grain: {arguments: {columns: [device_id, weekday, hour]}, config: {tags: [thorough]}}
    columns:
      - {name: weekday, description: Monday is 1 and Sunday 7.}
      - {name: hour, description: From 0 to 23.}
      - {name: n_days, description: Observed days of that weekday.}
      - *trips
      - *new
      - {name: trips_per_week, description: n_trips over n_days. Sum it over hours or weekdays.}
      - {name: new_destinations_per_week, description: n_new_destinations over n_days.}

  - name: mobility_statistics
    description: One row per device with stays, trips or places.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}
    columns:
      - {name: n_days, description: Observed local days. NULL from cells alone.}
      - *trips
      - *length
      - {name: n_places, description: Number of places.}
      - {name: radius_of_gyration_m, description: "Root mean square distance of its places from their centre, weighted by dwell."}
      - {name: diameter_m, description: Longest distance between two of its places.}
      - {name: area_of_influence_m2, description: Size of area_of_influence.}
      - {name: area_of_influence, description: "Convex hull of the main places, which hold influence_share of the dwell, widened by place_radius_m."}
      - {name: decay_rate_per_day, description: "Fitted rate at which new destinations become rarer. NULL for too few, or if they do not."}
      - {name: first_day_new_destinations, description: The fitted number on the first day.}
      - {name: steady_new_destinations, description: The fitted daily number in the long run.}

  - name: decay_comparisons
    description: One row per pair of groups with two or more subjects, comparing the decay of new destinations.
    data_tests:
      - grain: {arguments: {columns: [subject_group, other_group]}, config: {tags: [thorough]}}
    columns:
      - {name: subject_group, description: The first group by name.}
      - {name: other_group, description: The second.}
      - {name: n_subjects, description: Subjects of the first.}
      - {name: n_other_subjects, description: Subjects of the second.}
      - {name: rate_per_day, description: Decay rate fitted to the first group's days together.}
      - {name: other_rate_per_day, description: The same for the second.}
      - {name: p_value, description: "Two-sided, from permuting subjects. NULL if a group has no rate."}
      - {name: holm_p_value, description: The same after Holm's correction for all pairs.}

  - name: destinations_by_land_use
    description: One row per device and land use in which its trips ended. No rows until land uses are loaded.
    data_tests:
      - grain: {arguments: {columns: [device_id, land_use]}, config: {tags: [thorough]}}
    columns:
      - {name: land_use, description: Use of the smallest area that holds the destination. NULL outside all areas.}
      - *trips
      - {name: share, description: "Share of the device's trips, from 0 to 1."}

  - name: place_flows
    description: One row per pair of origin and destination between which a device made trips.
    data_tests:
      - grain: {arguments: {columns: [origin_place_id, destination_place_id]}, config: {tags: [thorough]}}
    columns:
      - {name: origin_place_id, description: Key of the place left.}
      - {name: destination_place_id, description: Key of the place reached.}
      - {name: origin_label, description: Label of the origin.}
      - {name: destination_label, description: Label of the destination.}
      - {name: origin_lon, description: Longitude of the origin.}
      - {name: origin_lat, description: Latitude of the origin.}
      - {name: destination_lon, description: Longitude of the destination.}
      - {name: destination_lat, description: Latitude of the destination.}
      - *trips
      - {name: median_duration_s, description: Median seconds of those trips.}
      - {name: median_length_m, description: Median metres of those trips.}
