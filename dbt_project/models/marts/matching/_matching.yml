models:
  - name: road_edges
    description: One row per stretch of a loaded road between two junctions. Edge and vertex numbers change when roads are loaded.
    data_tests:
      - grain: {arguments: {columns: [edge_id]}, config: {tags: [thorough]}}
    columns:
      - &edge_id {name: edge_id, description: Key of the edge.}
      - &road_id {name: road_id, description: Key of the road in raw.roads.}
      - &source_id {name: source_id, description: "The road's id in its file, or its OpenStreetMap way id."}
      - {name: class, description: "The road's OpenStreetMap highway value, or tram. NULL if its file gives none."}
      - &name {name: name, description: Name of the road.}
      - {name: source, description: Vertex at the start of the line.}
      - {name: target, description: Vertex at the end of the line.}
      - {name: source_node, description: OpenStreetMap node at the start. NULL for other files.}
      - {name: target_node, description: OpenStreetMap node at the end. NULL for other files.}
      - &length_m {name: length_m, description: Length in metres.}
      - {name: car_kmh, description: "Speed of a car in clear traffic: the road's own, else its class's, else the assumed one. At most 130."}
      - &is_speed_assumed {name: is_speed_assumed, description: "Whether the road has neither a speed nor a class, so that timing counts for less."}
      - {name: car_oneway, description: "For cars: 0 both ways, 1 along the line only, -1 against it only, NULL closed."}
      - {name: bike_oneway, description: The same for bikes.}
      - {name: foot_oneway, description: The same for walkers.}
      - {name: geom, description: The centre line.}

  - name: road_links
    description: >-
      One row per profile and directed link: the graph for pgRouting. Where turns are restricted or slow, each link has
      vertices of its own and each allowed turn is a link of no length.
    data_tests:
      - grain: {arguments: {columns: [profile, link_id]}, config: {tags: [thorough]}}
    columns:
      - &profile {name: profile, description: "Whose roads these are: car, bike or foot."}
      - {name: link_id, description: Key of the link within its profile.}
      - {name: directed_edge_id, description: "Twice the edge_id, plus one against its line. For a turn, the edge that it leads from."}
      - *edge_id
      - *road_id
      - &is_forward {name: is_forward, description: Whether travel is along the road's line rather than against it.}
      - {name: is_turn, description: Whether the link is a turn inside a junction.}
      - {name: source, description: Vertex that the link leaves.}
      - {name: target, description: Vertex that the link reaches.}
      - *length_m
      - {name: time_s, description: Seconds in clear traffic.}
      - *is_speed_assumed
      - {name: edge_geom, description: "The edge's line, whichever way the link runs."}

  - name: matched_routes
    description: One row per unbroken piece of a trip's route. route_breaks lists what lies between and around the pieces.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, piece]}}
    columns:
      - &trip_id {name: trip_id, description: Key of the trip.}
      - &piece {name: piece, description: "Number of the piece in its trip, from 1."}
      - {name: profile, description: "The roads that fitted: car, bike or foot. It is not the transport mode; legs has that."}
      - {name: time_zone, description: The trip's time zone.}
      - *length_m
      - {name: confidence, description: "From 0 to 1: how clearly the fixes belong on this route, and how little of it lies unseen between them. Not a probability."}
      - {name: sigma_m, description: "Position noise per axis that the matcher worked with, in metres."}
      - {name: geom, description: "The route in the direction of travel, on the roads' centre lines."}
      - {name: passages, description: Packed. matched_roads unpacks it.}
      - {name: road_ids, description: The road of each passage. A road of several edges stands several times.}
      - {name: snapped, description: Packed. matched_fixes unpacks it.}
      - {name: logged, description: Packed. The same fixes as they were logged.}

  - name: matched_roads
    description: One row per road on a piece of route, in order.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, piece, road_number]}, config: {tags: [thorough]}}
    columns:
      - *trip_id
      - *piece
      - {name: road_number, description: "Place of the road in the piece, from 1."}
      - *road_id
      - *source_id
      - *name
      - *is_forward
      - {name: entered_at, description: "When the road was entered, interpolated between fixes."}
      - {name: left_at, description: "When the road was left, interpolated between fixes."}
      - {name: length_m, description: Metres travelled on it.}

  - name: matched_fixes
    description: One row per fix that was placed on a route. Outliers and fixes in breaks have none.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, fix_number]}, config: {tags: [thorough]}}
    columns:
      - *trip_id
      - *piece
      - {name: fix_number, description: "Place of the fix in the trip's track, from 1."}
      - {name: snapped_lon, description: Longitude on the route.}
      - {name: snapped_lat, description: Latitude on the route.}
      - {name: offset_m, description: Metres from the fix to its place on the route.}
      - *road_id
      - *is_forward

  - name: route_breaks
    description: One row per part of a trip that has no route. Empty while no roads are loaded.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, after_piece]}, config: {tags: [thorough]}}
    columns:
      - *trip_id
      - {name: after_piece, description: The piece that the break follows; 0 before the first.}
      - {name: part, description: "start, between pieces, end or whole trip."}

  - name: road_speeds
    description: >-
      One row per road, direction and local quarter hour in which a car was matched to it, with weekdays and weekends
      apart. Halts during a trip count.
    data_tests:
      - grain: {arguments: {columns: [road_id, is_forward, is_weekend, slot_start]}, config: {tags: [thorough]}}
    columns:
      - *road_id
      - *source_id
      - *name
      - *is_forward
      - {name: is_weekend, description: Whether the row is for Saturdays and Sundays.}
      - {name: slot_start, description: Local time at which the quarter hour starts.}
      - {name: n_trips, description: Trips that entered the road in this slot.}
      - {name: length_m, description: Metres that they travelled on it.}
      - {name: free_flow_kmh, description: The router's speed in clear traffic.}
      - {name: observed_kmh, description: Their distance over their time.}
      - {name: speed_kmh, description: "The estimate that routes use: the observed speed, drawn towards the road's usual speed and the slot's general traffic where data is thin."}

  - name: route_comparisons
    description: >-
      One row per compared drive and way of planning a route between its ends. The drive is left out of the speeds,
      habits and inefficiency ratio that plan it.
    data_tests:
      - grain: {arguments: {columns: [device_id, trip_id, method]}}
    columns:
      - *trip_id
      - {name: method, description: "shortest, fastest, fastest_at or personal, as in wayfix.route."}
      - {name: is_reproduced, description: Whether the planned route is exactly the matched one.}
      - {name: share_in_common, description: "Share of the driven length that is on the planned route, from 0 to 1."}
      - {name: driven_length_m, description: "Length of the matched route, without its first and last edges."}
      - {name: planned_length_m, description: Length of the planned route.}
      - {name: driven_free_flow_s, description: Seconds that the matched route takes in clear traffic.}
      - {name: planned_free_flow_s, description: Seconds that the planned route takes in clear traffic.}
