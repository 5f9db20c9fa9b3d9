models:
  - name: int_episodes_dated
    description: One row per stay or leg and recorded UTC day that it reaches into.
    data_tests:
      - grain: {arguments: {columns: [device_id, day, kind, started_at, activity]}, config: {tags: [thorough]}}

  - name: int_devices_summarised
    description: One row per non-reference device, with what the dashboards say of it.
    data_tests:
      - grain: {arguments: {columns: [device_id]}, config: {tags: [thorough]}}

  - name: int_hit_rates_listed
    description: One row per row of the three marts of accuracy.
    data_tests:
      - grain: {arguments: {columns: [configuration, factor, level]}, config: {tags: [thorough]}}
