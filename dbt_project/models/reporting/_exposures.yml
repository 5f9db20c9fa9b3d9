# The dashboards of wayfix/dashboards/definitions/, so that `dbt ls --select +exposure:NAME` shows what they rest on.
exposures:
  - name: accuracy_dashboard
    label: Accuracy
    type: dashboard
    owner: &owner {name: wayfix}
    depends_on:
      - ref('access_status')
      - ref('error_distributions')
      - ref('hit_rates')
      - ref('sampled_errors')

  - name: day_dashboard
    label: A device's day
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('day_episodes')
      - ref('day_fixes')
      - ref('device_days')
      - ref('device_summaries')

  - name: error_models_dashboard
    label: Error models
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('radius_coverage')

  - name: loads_dashboard
    label: Load health
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('load_health')
      - ref('scheduled_runs')

  - name: mobility_dashboard
    label: Mobility
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('daily_travel')
      - ref('departure_hours')
      - ref('device_days')
      - ref('device_summaries')
      - ref('visited_places')

  - name: prediction_dashboard
    label: Prediction
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('destination_accuracy')
      - ref('next_place_accuracy')

  - name: privacy_dashboard
    label: Privacy
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('busy_areas')
      - ref('defence_tradeoffs')
      - ref('home_attacks')
      - ref('points_to_single_out')

  - name: traffic_dashboard
    label: Routes and traffic
    type: dashboard
    owner: *owner
    depends_on:
      - ref('access_status')
      - ref('device_summaries')
      - ref('hourly_traffic')
      - ref('road_traffic')
      - ref('routes')
