models:
  - name: int_fixes_doubted
    description: One row per fix whose own quality figures keep it out of stays and trips.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
    columns:
      - {name: day, description: The day in UTC.}
      - {name: flags, description: "few_satellites, high_hdop or huge_radius."}

  - name: int_episodes_found
    description: One row per stay, trip, gap and jump, from one pass over each device's whole track.
    data_tests:
      - grain: {arguments: {columns: [device_id, kind, episode, started_at, ended_at, number, lon, lat]}, config: {tags: [thorough]}}
    columns:
      - {name: episode, description: "stay, trip, gap or jump."}
      - {name: episode_id, description: Key of a stay or a trip.}
      - {name: last_seen_at, description: The last fix of a stay.}
      - {name: first_seen_elsewhere_at, description: The first fix after a stay.}
      - {name: end_lon, description: Longitude at the end of a trip or a gap.}
      - {name: end_lat, description: Latitude at the end of a trip or a gap.}
      - {name: number, description: "Number of fixes; of a jump, its vertex in analytics.tracks."}
      - {name: metres, description: "A stay's claimed radius, a trip's length, or the distance across a gap."}
      - {name: unobserved_s, description: Seconds in gaps.}
      - {name: context, description: What a gap lies in.}
      - {name: time_zone, description: IANA zone at the start.}
      - {name: track, description: The cleaned fixes of a trip.}

  - name: int_modes_noted
    description: One row per period for which a label or a logbook names one of the five modes.
    data_tests:
      - grain: {arguments: {columns: [device_id, started_at, ended_at, mode]}, config: {tags: [thorough]}}
    columns:
      - {name: mode, description: "walk, bike, bus, car or rail."}

  - name: int_cells_grouped
    description: One row per device with an hour or more of serving cells.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}
    columns:
      - {name: found, description: Its prominent places and the links between its cells.}

unit_tests:
  - name: quality_flags_begin_just_past_their_limits
    model: int_fixes_doubted
    given:
      - input: ref('int_days_recorded')
        rows:
          - {subject_id: 1, device_id: 1, kind: measured, day: "2024-05-01", min_satellites: 0}
      - input: ref('fixes')
        format: sql
        rows: |
          select *, 1 as subject_id, 1 as device_id, 'measured' as kind, timestamptz '2024-05-01Z' as fixed_at from (values
            (1, 1, 'gps', 4, 8, 3000), (2, 1, 'gps', 3, null, null), (3, 1, null, 0, null, null),
            (4, 1, 'wifi', 0, null, null), (5, 2, 'gps', 0, null, null), (6, 1, 'gps', 9, 8.1, null),
            (7, 1, 'cell', null, null, 3001)
          ) as fixes (fix_id, load_id, source, satellites, hdop, accuracy_m)
    expect:
      rows: [{fix_id: 2}, {fix_id: 3}, {fix_id: 6}, {fix_id: 7}]
