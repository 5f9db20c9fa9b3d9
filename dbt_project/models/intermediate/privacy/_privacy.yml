models:
  - name: int_tracks_audited
    description: One row per device, with the kind of track that is audited and released.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}

  - name: int_home_hours_ranked
    description: One row with the local hours, in order of how often a fix in them is at a known home.
    data_tests:
      - grain: {arguments: {columns: [hours]}, config: {tags: [thorough]}}

  - name: int_homes_guessed
    description: One row per device and home finder.
    data_tests:
      - grain: {arguments: {columns: [device_id, finder]}, config: {tags: [thorough]}}

  - name: int_defences_swept
    description: The sweep as one JSON value. No row if the present data has not been swept.
    data_tests:
      - grain: {arguments: {columns: [name]}, config: {tags: [thorough]}}

  - name: int_areas_visited
    description: One row per cell of 0.01 degrees with a stay.
    data_tests:
      - grain: {arguments: {columns: [lon, lat]}, config: {tags: [thorough]}}
