models:
  - name: fixes
    description: >-
      One row per loaded position, reference and path points included. Repeats within a file stay; a position that
      several of a device's loads hold counts once.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: is_usable, description: "False for a fix with an implausible time, at exactly (0, 0), from a mock provider, or marked as no fix. No analysis uses it."}
      - {name: flags, description: Repairs made and doubts raised while loading. NULL when there are none.}
      - {name: altitude_m, description: Height in metres over altitude_datum.}
      - {name: altitude_datum, description: ellipsoid or sea_level. NULL when the file does not say.}
      - {name: speed_mps, description: "Speed that the device reported, in metres a second."}
      - {name: heading_deg, description: "Direction that the device reported, clockwise from north."}
      - {name: satellites, description: Satellites used.}
      - {name: hdop, description: Horizontal dilution of precision. It has no unit and is not a radius.}
      - {name: segment, description: Changes at each track break within a load.}
      - {name: utc_offset_min, description: The offset that the time was written with. It need not be local time.}
      - {name: geom, description: The position as a PostGIS point.}

  - name: fix_origins
    description: One row per fix and file that holds it.
    data_tests:
      - grain: {arguments: {columns: [fix_id, load_id]}, config: {tags: [thorough]}}

  - name: tracks
    description: One row per device, kind and UTC day, with its usable fixes packed in time order.
    data_tests:
      - grain: {arguments: {columns: [device_id, kind, day]}}
    columns:
      - {name: day, description: The day in UTC.}
      - {name: track, description: "LineString ZM: longitude, latitude, claimed radius in metres (NaN if none) and Unix seconds."}
      - {name: fix_ids, description: The fix_id of each vertex.}
      - {name: sources, description: The source of each vertex. NULL when none has one.}

  - name: loads
    description: One row per file that the last build rests on. n_read = n_loaded + n_rejected + n_unused.
    data_tests:
      - grain: {arguments: {columns: [load_id]}, config: {tags: [thorough]}}
    columns:
      - {name: format, description: The format that was recognised.}
      - {name: archive_sha256, description: SHA-256 of the archive that held the file.}
      - {name: size_bytes, description: Size of the hashed bytes.}
      - {name: n_read, description: Records that the parser met.}
      - {name: n_loaded, description: Records that became rows.}
      - {name: n_rejected, description: Records that were faulty.}
      - {name: n_unused, description: Sound records of a kind that is not stored.}
      - {name: options, description: The options that the load was given.}
      - {name: is_simulated, description: Whether the file holds simulated data.}
      - {name: loaded_at, description: When the file was loaded.}
      - {name: wayfix_version, description: The version that read the file.}
      - {name: note, description: What a reader should know about the file.}
      - {name: reasons, description: "Why records were rejected or unused, with counts."}

  - name: settings
    description: One row per threshold, as the last build used it.
    data_tests:
      - grain: {arguments: {columns: [setting]}, config: {tags: [thorough]}}
    columns:
      - {name: setting, description: Name to give in --vars.}
      - {name: value, description: The value in force.}
      - {name: default_value, description: The value when none is given.}
      - {name: meaning, description: "What it governs, with its unit."}
