models:
  - name: device_summaries
    description: One row per non-reference device. Its statistics are NULL without stays, trips or places.
    data_tests:
      - grain: {arguments: {columns: [device]}, config: {tags: [thorough]}}
    columns:
      - {name: has_fixes, description: Whether it has usable positions.}
      - {name: has_routes, description: Whether any of its trips was matched to roads.}
      - {name: n_days, description: Observed local days. NULL from cells alone.}
      - {name: n_trips, description: Number of trips.}
      - {name: length_m, description: Metres of those trips.}
      - {name: n_places, description: Number of places.}
      - {name: radius_of_gyration_m, description: "Root mean square distance of its places from their centre, weighted by dwell."}

  - name: departure_hours
    description: One row per device, observed weekday and local hour. Filter on device.
    data_tests:
      - grain: {arguments: {columns: [device, weekday, local_hour]}, config: {tags: [thorough]}}
    columns:
      - {name: weekday, description: Monday is 1 and Sunday 7.}
      - {name: local_hour, description: "Hour on the local clock, from 0 to 23."}
      - {name: trips_per_week, description: Trips that start then. Sum it over hours or weekdays.}

  - name: device_days
    description: One row per non-reference device and UTC day on which it has usable positions.
    data_tests:
      - grain: {arguments: {columns: [device, day]}, config: {tags: [thorough]}}
    columns:
      - &day {name: day, description: The day in UTC.}
      - &day_name {name: day_name, description: "The same as text, but 'last day' for the device's last, so that a filter's first value suits every device."}
      - {name: n_fixes, description: Usable measured fixes. Path points do not count.}

  - name: day_fixes
    description: One row per usable measured fix of a non-reference device. Filter on device and day.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - *day
      - *day_name
      - {name: radius_68_m, description: Metres within which the true position lies 68% of the time. NULL with a reason.}
      - {name: radius_95_m, description: The same for 95%.}
      - {name: reason, description: Why there is no calibrated radius.}

  - name: day_episodes
    description: >-
      One row per stay or leg and recorded UTC day that it touches, so one that spans midnight has several. Filter on
      device and day.
    data_tests:
      - grain: {arguments: {columns: [device, day, started_at, activity]}, config: {tags: [thorough]}}
    columns:
      - *day
      - *day_name
      - {name: activity, description: "stay, or the inferred mode of a leg: walk, bike, bus, car, rail or other."}
      - {name: duration_s, description: "Seconds from start to end, other days included."}
      - {name: length_m, description: Metres along a leg.}
      - {name: is_inferred, description: "Whether a stay includes a gap, in which the device could have been elsewhere."}
      - {name: place, description: "Inferred label of a stay's place: home, work or spare_time."}

  - name: daily_travel
    description: One row per device, UTC day on which legs started, and inferred mode. Filter on device.
    data_tests:
      - grain: {arguments: {columns: [device, day, mode]}, config: {tags: [thorough]}}
    columns:
      - *day
      - {name: mode, description: "walk, bike, bus, car, rail or other."}
      - {name: n_legs, description: Number of legs.}
      - &length {name: length_m, description: Metres travelled.}
      - {name: duration_s, description: Seconds that they took.}

  - name: routes
    description: One row per unbroken piece of a trip's matched route. Filter on device.
    data_tests:
      - grain: {arguments: {columns: [trip_id, piece]}, config: {tags: [thorough]}}
    columns:
      - {name: day, description: The UTC day on which it starts.}
      - {name: trip_id, description: Key of the trip.}
      - {name: piece, description: "Number of the piece in its trip, from 1."}
      - {name: profile, description: "The roads that fitted: car, bike or foot."}
      - *length
      - {name: confidence, description: "From 0 to 1: how clearly the fixes belong on this route. Not a probability."}
      - &geojson {name: geojson, description: The line as a GeoJSON geometry.}

  - name: road_traffic
    description: One row per road and direction that a car was matched to. It can show where one person drives.
    data_tests:
      - grain: {arguments: {columns: [road_id, is_forward]}, config: {tags: [thorough]}}
    columns:
      - {name: road_id, description: Key of the road.}
      - {name: is_forward, description: Whether travel is along the road's line rather than against it.}
      - {name: road, description: "The road's name, or else its id in its file."}
      - {name: n_trips, description: "Trips that entered it, each counted once per quarter hour."}
      - &observed {name: observed_kmh, description: "Distance over time, halts included."}
      - &free_flow {name: free_flow_kmh, description: The router's speed in clear traffic.}
      - *geojson

  - name: hourly_traffic
    description: One row per local hour in which cars were matched to roads, with weekdays and weekends apart.
    data_tests:
      - grain: {arguments: {columns: [is_weekend, local_hour]}, config: {tags: [thorough]}}
    columns:
      - {name: is_weekend, description: Whether the row is for Saturdays and Sundays.}
      - {name: local_hour, description: "Hour on the local clock, from 0 to 23."}
      - *length
      - *observed
      - *free_flow
