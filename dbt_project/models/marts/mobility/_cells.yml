models:
  - name: cell_places
    description: One row per group of cells in which a device spends much of its time, with or without coordinates.
    data_tests:
      - grain: {arguments: {columns: [place_id]}}
    columns:
      - {name: place_id, description: "Key of the place, made from its device and first record."}
      - {name: label, description: "home, work or spare_time, by its turn in the usual workday."}
      - {name: lon, description: "Longitude of the mean of its cells by dwell: that of masts, not of a door. NULL if none is placed."}
      - {name: lat, description: Latitude of the same.}
      - {name: cell_keys, description: "Its cells, by falling dwell."}
      - {name: dwell_s, description: "Seconds spent there. A record counts until halfway to its neighbours, and six hours at most."}
      - {name: first_seen_at, description: First record there.}
      - {name: last_seen_at, description: Last record there.}
      - {name: first_day, description: First local day as home or work.}
      - {name: last_day, description: Last local day as home or work.}
      - {name: workday_hours, description: "Local hours in which it leads the smoothed workday, from 03:00 on."}
      - {name: time_zone, description: "IANA zone of the local times. NULL where the night had to be guessed."}
      - {name: geom, description: "Its centre, and a rectangle 100 m around its placed cells."}
      - {name: members, description: "For each cell: cell_key, lon, lat, dwell_s, joined_by (anchor, hops or visits), hops and p_value."}

  - name: cell_changes
    description: One row per device and pair of cells that served it one after the other. Together, its graph of cells.
    data_tests:
      - grain: {arguments: {columns: [device_id, cell_key, other_cell_key]}, config: {tags: [thorough]}}
    columns:
      - {name: cell_key, description: The first of the two by name.}
      - {name: other_cell_key, description: The second.}
      - {name: n_changes, description: Changes in either direction.}
      - {name: n_flips, description: Those undone within 30 minutes. Two of them make a link for grouping by hops.}

  - name: still_periods
    description: One row per period in which Wi-Fi scans or serving cells show a device at rest or moving, without coordinates.
    data_tests:
      - grain: {arguments: {columns: [device_id, signal, started_at]}, config: {tags: [thorough]}}
    columns:
      - {name: signal, description: wifi or cells.}
      - {name: is_still, description: Whether the signal shows rest. Times with too few records have no row.}
