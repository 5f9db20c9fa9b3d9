models:
  - name: int_cells_looked_up
    description: One row per observed cell and row of a tower list that may be that cell, at any time.
    data_tests:
      - grain: {arguments: {columns: [observed_key, match_rank, load_id, record_number]}, config: {tags: [thorough]}}
