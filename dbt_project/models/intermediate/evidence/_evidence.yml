models:
  - name: int_loads_overlapped
    description: One row per device and load that overlaps another of the device's loads, with the time they share.
    data_tests:
      - grain: {arguments: {columns: [device_id, load_id]}, config: {tags: [thorough]}}

  - name: int_fixes_merged
    description: One row per loaded position that another load holds too, with the fix that stands for both and the first load that held a better one.
    data_tests:
      - grain: {arguments: {columns: [fix_id]}, config: {tags: [thorough]}}

  - name: int_days_recorded
    description: One row per device, kind and UTC day with fixes. Later models work a day at a time, which spares them large sorts.
    data_tests:
      - grain: {arguments: {columns: [device_id, kind, day]}, config: {tags: [thorough]}}

  - name: int_devices_built
    description: One row per device that has fixes, with the last of its loads that is ready to show.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}

  - name: int_rows_counted
    description: One row per table, device and load, with the number of rows that are really stored.
    data_tests:
      - grain: {arguments: {columns: [table_name, device_id, load_id]}, config: {tags: [thorough]}}
