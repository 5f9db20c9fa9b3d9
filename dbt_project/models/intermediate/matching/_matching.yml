models:
  - name: int_junctions_split
    description: One row per profile and link that stands in for a plain link at a junction with restricted or slow turns.
    data_tests:
      - grain: {arguments: {columns: [profile, link_id]}, config: {tags: [thorough]}}
    columns:
      - {name: profile, description: car or bike.}
      - {name: link_id, description: Key of the link within its profile.}
      - {name: replaces_link_id, description: "The plain link that this is a copy of, or that the turn leads from."}
      - {name: edge_id, description: That link's edge.}
      - &source {name: source, description: Vertex at the start.}
      - &target {name: target, description: Vertex at the end.}
      - {name: turn_s, description: Seconds that the turn costs. NULL for a link along a road.}

  - name: int_passages_timed
    description: One row per passage over an edge, in the car routes that are sure enough to learn from.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, piece, passage]}, config: {tags: [thorough]}}
    columns:
      - &trip_id {name: trip_id, description: Key of the trip.}
      - {name: piece, description: Number of the piece in its trip.}
      - {name: passage, description: Number of the passage in its piece.}
      - &directed_edge_id {name: directed_edge_id, description: "Twice the edge_id, plus one against its line."}
      - &road_id {name: road_id, description: Key of the road.}
      - &is_forward {name: is_forward, description: Whether travel is along the road's line.}
      - &slot {name: slot, description: "Local quarter hour of the start: 0 to 95 on weekdays, 96 to 191 at weekends."}
      - &length_m {name: length_m, description: Metres travelled.}
      - &duration_s {name: duration_s, description: Seconds taken.}
      - &free_flow_s {name: free_flow_s, description: Seconds that it takes in clear traffic.}

  - name: int_roads_timed
    description: One row per device, road, direction and slot, so that a build unpacks only the routes of changed devices.
    data_tests:
      - grain: {arguments: {columns: [device_id, road_id, is_forward, slot]}, config: {tags: [thorough]}}
    columns:
      - *road_id
      - *is_forward
      - *slot
      - {name: n_trips, description: Trips that entered the road in this slot.}
      - {name: length_mm, description: Millimetres travelled.}
      - {name: duration_ms, description: Milliseconds taken.}
      - {name: free_flow_ms, description: Milliseconds that it takes in clear traffic.}

  - name: int_driving_times_summed
    description: One row per road, direction and slot, with totals over all roads and over all slots.
    data_tests:
      - grain: {arguments: {columns: [road_id, is_forward, slot]}, config: {tags: [thorough]}}
    columns:
      - {name: road_id, description: Key of the road; 0 for all roads.}
      - *is_forward
      - {name: slot, description: As in int_passages_timed; -1 for all slots.}
      - {name: n_trips, description: "Trips, counted once for each road and slot."}
      - *length_m
      - *duration_s
      - *free_flow_s
      - {name: prior_s, description: "The setting speed_prior_s, for the functions that read this."}

  - name: int_edges_driven
    description: One row per device and directed edge that it has driven.
    data_tests:
      - grain: {arguments: {columns: [device_id, directed_edge_id]}, config: {tags: [thorough]}}
    columns:
      - *directed_edge_id
      - {name: only_trip_id, description: "The trip, if just one used the edge."}

  - name: int_drives_rated
    description: One row per recent unbroken drive of a device that has several, with the fastest route between its ends.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id]}, config: {tags: [thorough]}}
    columns:
      - *trip_id
      - {name: age, description: 1 for the device's latest drive.}
      - *slot
      - {name: boxes, description: The surroundings in which other routes are sought.}
      - *source
      - *target
      - {name: edges, description: Directed edges driven.}
      - {name: fastest_edges, description: Directed edges of the fastest route.}
      - {name: efficiency, description: "Time of the fastest route over that of the driven one where they differ, in clear traffic. 1 if they do not."}
