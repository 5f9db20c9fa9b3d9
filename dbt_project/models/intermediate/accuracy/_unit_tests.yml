unit_tests:
  - name: truth_is_interpolated_up_to_the_gap_limit_and_within_a_segment
    model: int_fixes_located
    given:
      - input: ref('int_periods_paired')
        rows:
          - {subject_id: 1, device_id: 1, started_at: "-infinity", ended_at: infinity, reference_device_ids: "{2}"}
      - input: ref('int_days_recorded')
        rows:
          - {device_id: 1, kind: measured, started_at: "2024-01-01 09:00Z", ended_at: "2024-01-01 13:00Z"}
      - input: ref('stg_raw__fixes')
        format: csv
        rows: |
          subject_id,device_id,load_id,fix_id,fixed_at,lon,lat,segment,kind,is_usable
          1,2,2,21,2024-01-01 09:59:50Z,0,0,1,measured,true
          1,2,2,22,2024-01-01 10:00:05Z,3,0,1,measured,true
          1,2,2,23,2024-01-01 10:00:20.001Z,4,0,1,measured,true
          1,2,2,24,2024-01-01 10:00:22Z,5,0,2,measured,true
      - input: ref('fixes')
        format: csv
        rows: |
          subject_id,device_id,fix_id,fixed_at,lon,lat,kind,is_usable
          1,1,1,2024-01-01 09:59:49.999Z,0,0,measured,true
          1,1,2,2024-01-01 09:59:50Z,0,0,measured,true
          1,1,3,2024-01-01 09:59:57.5Z,0,0,measured,true
          1,1,4,2024-01-01 10:00:01.25Z,0,0,measured,true
          1,1,5,2024-01-01 10:00:10Z,0,0,measured,true
          1,1,6,2024-01-01 10:00:21Z,0,0,measured,true
          1,1,7,2024-01-01 10:00:22Z,0,0,measured,true
          1,1,8,2024-01-01 10:00:22.001Z,0,0,measured,true
          1,1,9,2024-01-01 10:00:00Z,0,0,path,true
    expect:
      rows:
        - {fix_id: 2, true_lon: 0, reason: null}
        - {fix_id: 3, true_lon: 1.5, reason: null}
        - {fix_id: 4, true_lon: 2.25, reason: null}
        - {fix_id: 6, true_lon: null, reason: segment_break}
        - {fix_id: 7, true_lon: 5, reason: null}

  - name: a_period_holds_its_start_but_not_its_end
    model: int_fixes_located
    given:
      - input: ref('int_periods_paired')
        format: csv
        rows: |
          subject_id,device_id,started_at,ended_at,configuration,surveyed_lon,surveyed_lat,reference_device_ids
          1,1,2024-01-01 10:00Z,2024-01-01 11:00Z,2G,4,52,{}
          1,1,2024-01-01 11:00Z,2024-01-01 12:00Z,3G,4,52,{}
      - input: ref('int_days_recorded')
        rows:
          - {device_id: 1, kind: measured, started_at: "2024-01-01 09:00Z", ended_at: "2024-01-01 13:00Z"}
      - input: ref('stg_raw__fixes')
        rows: []
      - input: ref('fixes')
        format: csv
        rows: |
          subject_id,device_id,fix_id,fixed_at,lon,lat,kind,is_usable
          1,1,1,2024-01-01 09:59:59.999Z,4,52,measured,true
          1,1,2,2024-01-01 10:00Z,4,52,measured,true
          1,1,3,2024-01-01 11:00Z,4,52,measured,true
          1,1,4,2024-01-01 12:00Z,4,52,measured,true
    expect:
      rows:
        - {fix_id: 2, configuration: 2G, error_m: 0}
        - {fix_id: 3, configuration: 3G, error_m: 0}

  - name: a_fix_without_a_radius_counts_for_errors_but_not_for_hits
    model: int_errors_summarised
    given:
      - input: ref('fix_errors')
        format: csv
        rows: |
          configuration,transport,accuracy_m,error_m,is_hit
          GPS,car,10,1,true
          GPS,car,2,7,false
          GPS,,,5,
    expect:
      rows:
        - {factor: all, n_fixes: 3, hit_rate: 0.5, median_accuracy_m: 6, rms_error_m: 5, radius_factor_68: 3.5}
        - {factor: transport, n_fixes: 2, hit_rate: 0.5, median_accuracy_m: 6, rms_error_m: 5, radius_factor_68: 3.5}
