models:
  - name: stg_raw__devices
    description: One row per device, with the name of its subject.
    data_tests:
      - grain: {arguments: {columns: [device]}, config: {tags: [thorough]}}

  - name: stg_raw__fixes
    description: One row per loaded position, before overlapping loads are merged.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}
