models:
  - name: cell_observations
    description: "One row per cell that a device used or heard, with the one tower that held at that time. It places the device within the cell's coverage, not at the mast."
    data_tests:
      - grain: {arguments: {columns: [load_id, record_number, observed_at, event, cell_key, unit, is_serving, signal_dbm]}, config: {tags: [thorough]}}
    columns:
      - {name: observed_at, description: "When. NULL for log lines without a time."}
      - {name: cell_key, description: "Joins observations to towers: mcc-mnc-area-cell, or the file's own antenna id."}
      - {name: radio, description: "GSM, UMTS, LTE, NR or CDMA."}
      - {name: mcc, description: "Mobile country code."}
      - {name: mnc, description: "Mobile network code."}
      - {name: area, description: "Location or tracking area code."}
      - {name: cell, description: "Cell identity."}
      - {name: unit, description: "Scrambling code or physical cell id. A network reuses these."}
      - {name: is_serving, description: "True for the serving cell, false for a neighbour."}
      - {name: signal_dbm, description: "Received signal strength."}
      - {name: timing_advance, description: "Timing advance, in the radio's own steps."}
      - {name: event, description: "What produced the record, such as a call, a text or a registration."}
      - {name: azimuth_deg, description: "Direction of the antenna, clockwise from north."}
      - {name: flags, description: "Repairs made and doubts raised while loading. NULL when there are none."}
      - {name: cell_lon, description: "Longitude of the cell, from the record or the tower list. NULL if neither has it."}
      - {name: cell_lat, description: "Its latitude."}
      - {name: beamwidth_deg, description: "Full opening angle of the sector."}
      - {name: range_m, description: "The list's estimate of the cell's reach, in metres. It is not an error radius."}
      - {name: tower_match, description: "How the cell was placed: record, identity, or by part of its identity (without_network, without_area, short_umts_id). NULL if it was not."}
      - {name: is_estimated, description: "Whether the list estimated the position from where phones heard the cell."}
      - {name: n_tower_positions, description: "Different positions or azimuths that the lists give for the cell at that time. Above 1 they conflict."}
      - {name: tower_age, description: "How far in time the observation is from the period in which the list's estimate was gathered."}
      - {name: tower_load_id, description: "The load of the tower list."}
      - {name: tower_record_number, description: "The tower's row in that list."}
      - {name: load_ids, description: "All loads of the device that hold this row."}

  - name: wifi_observations
    description: "One row per transmitter heard in a Wi-Fi scan."
    data_tests:
      - grain: {arguments: {columns: [scan_id, transmitter]}, config: {tags: [thorough]}}
    columns:
      - {name: observed_at, description: "When the scan was made."}
      - {name: scan_id, description: "Shared by the rows of one scan, and unique to it in the workspace."}
      - {name: transmitter, description: "MAC address as aa:bb:cc:dd:ee:ff, or the file's own name for the transmitter."}
      - {name: rssi_dbm, description: "Received signal strength."}
      - {name: frequency_mhz, description: "Channel frequency."}
      - {name: load_ids, description: "All loads of the device that hold this row."}

  - name: activity_records
    description: "One row per result of a phone's own activity recognition."
    data_tests:
      - grain: {arguments: {columns: [load_id, record_number, observed_at]}, config: {tags: [thorough]}}
    columns:
      - {name: observed_at, description: "When the activity was recognised."}
      - {name: activity, description: "The likeliest candidate, such as STILL or IN_VEHICLE, in capitals with underscores."}
      - {name: confidence, description: "Its confidence, from 0 to 1."}
      - {name: activities, description: "All candidates, in the file's order."}
      - {name: confidences, description: "Their confidences. Candidates nest, so these need not sum to 1."}
      - {name: load_ids, description: "All loads of the device that hold this row."}

  - name: mode_labels
    description: "One row per interval for which a person noted the transport mode."
    data_tests:
      - grain: {arguments: {columns: [load_id, record_number]}, config: {tags: [thorough]}}
    columns:
      - {name: mode, description: "The mode as written."}
      - {name: load_ids, description: "All loads of the device that hold this row."}

  - name: provider_visits
    description: "One row per visit that a provider inferred or a user entered. It is a claim, not a measurement."
    data_tests:
      - grain: {arguments: {columns: [load_id, record_number, started_at, hierarchy_level, place_id]}, config: {tags: [thorough]}}
    columns:
      - {name: lon, description: "Longitude of the named place, WGS84 degrees."}
      - {name: lat, description: "Latitude of the named place, WGS84 degrees."}
      - {name: centre_lon, description: "Longitude of the centre of the visit itself, WGS84 degrees."}
      - {name: centre_lat, description: "Latitude of the centre of the visit itself, WGS84 degrees."}
      - {name: place_id, description: "The provider's identifier of the place."}
      - {name: name, description: "The place's name."}
      - {name: address, description: "The place's address."}
      - {name: semantic_type, description: "Such as HOME or WORK, in capitals with underscores."}
      - {name: probability, description: "The provider's belief in the visit, from 0 to 1."}
      - {name: hierarchy_level, description: "0, or more for a visit that lies inside another. Sum one level only."}
      - {name: utc_offset_min, description: "Local offset at the start, where the file states it."}
      - {name: is_user_edited, description: "Whether the file marks it as confirmed or changed by the user."}
      - {name: details, description: "The record as the file has it."}
      - {name: flags, description: "Repairs made and doubts raised while loading. NULL when there are none."}
      - {name: load_ids, description: "All loads of the device that hold this row."}

  - name: provider_trips
    description: "One row per journey that a provider inferred or a user entered. It is a claim, not a measurement."
    data_tests:
      - grain: {arguments: {columns: [load_id, record_number, started_at]}, config: {tags: [thorough]}}
    columns:
      - {name: start_lon, description: "Longitude of the start, WGS84 degrees."}
      - {name: start_lat, description: "Latitude of the start, WGS84 degrees."}
      - {name: end_lon, description: "Longitude of the end, WGS84 degrees."}
      - {name: end_lat, description: "Latitude of the end, WGS84 degrees."}
      - {name: distance_m, description: "The length that the provider claims, in metres."}
      - {name: activity, description: "Such as WALKING or IN_PASSENGER_VEHICLE, in capitals with underscores."}
      - {name: probability, description: "The provider's belief in that activity, from 0 to 1. NULL when not scored."}
      - {name: utc_offset_min, description: "Local offset at the start, where the file states it."}
      - {name: is_user_edited, description: "Whether the file marks it as confirmed or changed by the user."}
      - {name: details, description: "The record as the file has it, with its untimed waypoints."}
      - {name: flags, description: "Repairs made and doubts raised while loading. NULL when there are none."}
      - {name: load_ids, description: "All loads of the device that hold this row."}
