models:
  - name: int_histories_packed
    description: One row per device with fixes. Its trips and stays, packed for the predictors.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}
    columns:
      - {name: limits, description: The thresholds that its stays and trips were found with.}
      - {name: place_radius_m, description: Metres within which a stay or the end of a trip joins an earlier one's place.}
      - {name: n_trips, description: Number of trips.}
      - {name: n_stays, description: Number of stays.}
      - {name: trip_ids, description: Keys of the trips in order of time.}
      - {name: is_backtested, description: "For each, whether it is long enough to be backtested."}
      - {name: trips, description: A summary of each whole trip.}
      - {name: stages, description: Summaries of each trip as far as some fractions of its duration.}
      - {name: stays, description: A summary of each stay.}
      - {name: entered_cells, description: The cells from which backtests and fitting need driving times.}

  - name: int_cells_covered
    description: One row per 1 km cell and class of ground cover, from the loaded land use and roads.
    data_tests:
      - grain: {arguments: {columns: [cell, cover]}, config: {tags: [thorough]}}
    columns:
      - &cell {name: cell, description: Number of the cell on a fixed grid over the Earth.}
      - {name: cover, description: "A land use, or (roads) for the rest of a cell that cars can reach."}
      - {name: share, description: Share of the cell's area.}
      - {name: middle, description: "Middle of the cell, on the row of (roads) only."}

  - name: int_cells_timed
    description: One row per cell with roads that a trip has entered.
    data_tests:
      - grain: {arguments: {columns: [cell]}, config: {tags: [thorough]}}
    columns:
      - *cell
      - {name: destinations, description: "The cells around it that can be driven to, in rising order."}
      - {name: times_s, description: Seconds to each in clear traffic.}
