# meta.versioned_by tells incremental builds how to see that a source has changed:
# by its loads (the default), by its content, or not at all.
sources:
  - name: raw
    description: What the loaded files hold, record by record.
    tables:
      - name: loads
        config:
          meta: {versioned_by: content}
          loaded_at_field: loaded_at
          freshness:
            warn_after: {count: 7, period: day}
      - name: load_contents
        config: {meta: {versioned_by: content}}
      - name: devices
        config: {meta: {versioned_by: content}}
      - name: subjects  # a name never changes
        config: {meta: {versioned_by: nothing}}
      - name: skipped_records  # read it together with loads
        config: {meta: {versioned_by: nothing}}
      - name: access_points
      - name: activity_records
      - name: addresses
      - name: cell_observations
      - name: cell_towers
      - name: device_settings
      - name: fixes
      - name: ip_ranges
      - name: land_uses
      - name: logbook_entries
      - name: mode_labels
      - name: provider_trips
      - name: provider_visits
      - name: roads
      - name: subject_details
      - name: survey_signals
      - name: turn_restrictions
      - name: wifi_observations
