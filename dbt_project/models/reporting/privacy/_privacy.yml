models:
  - name: access_status
    description: One row that says what the other views hide. Every dashboard shows its notice.
    data_tests:
      - grain: {arguments: {columns: [shows_people]}, config: {tags: [thorough]}}
    columns:
      - {name: shows_people, description: Whether person-level views have rows.}
      - {name: min_subjects, description: Fewest subjects in a group that is shown.}
      - {name: notice, description: The same in words.}

  - name: visited_places
    description: One row per place of a device.
    data_tests:
      - grain: {arguments: {columns: [place_id]}, config: {tags: [thorough]}}
    columns:
      - {name: place_id, description: Key of the place.}
      - {name: label, description: "home, work or spare_time."}
      - &n_stays {name: n_stays, description: Number of stays.}
      - &dwell {name: dwell_h, description: Hours spent in them.}
      - {name: first_seen_at, description: Start of the first stay.}
      - {name: last_seen_at, description: Last fix of the last stay.}

  - name: busy_areas
    description: One row per cell of 0.01 degrees in which enough subjects stayed, at the cell's centre.
    data_tests:
      - grain: {arguments: {columns: [lon, lat]}, config: {tags: [thorough]}}
    columns:
      - {name: n_subjects, description: Number of different subjects.}
      - *n_stays
      - *dwell
