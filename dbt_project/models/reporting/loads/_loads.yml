models:
  - name: load_health
    description: One row per loaded file, built or not. `wayfix loads` has its name, and why records were skipped.
    data_tests:
      - grain: {arguments: {columns: [load_id]}, config: {tags: [thorough]}}
    columns:
      - {name: loaded_at, description: When the file was loaded.}
      - {name: format, description: The format that was recognised.}
      - {name: is_simulated, description: Whether the file holds simulated data.}
      - {name: n_read, description: Records that the parser met.}
      - {name: n_loaded, description: Records that became rows.}
      - {name: n_rejected, description: Records that were faulty.}
      - {name: n_unused, description: Sound records of a kind that is not stored.}

  - name: scheduled_runs
    description: One row per `wayfix run`.
    data_tests:
      - grain: {arguments: {columns: [run_id]}, config: {tags: [thorough]}}
    columns:
      - {name: run_id, description: Key of the run.}
      - {name: duration_s, description: "Seconds that it took. NULL while it runs, or if it was interrupted."}
      - {name: outcome, description: "running, ok, failed or interrupted."}
      - {name: n_loaded, description: Files loaded.}
      - {name: n_waiting, description: Deliveries that were still being written.}
      - {name: n_set_aside, description: Bad files that were set aside.}
      - {name: is_built, description: Whether the build passed.}
