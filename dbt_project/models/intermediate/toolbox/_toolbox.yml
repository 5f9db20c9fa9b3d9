models:
  - name: int_scans_gathered
    description: One row per device, instant and kind of signal, with all that was heard then.
    data_tests:
      - grain: {arguments: {columns: [scan_id]}, config: {tags: [thorough]}}

  - name: int_scans_located
    description: One row per scan that has ground truth.
    data_tests:
      - grain: {arguments: {columns: [scan_id]}, config: {tags: [thorough]}}
