{{ config(materialized='kept_view', refill_by='device') }}

{{ device_evidence(
    'provider_trips', 'started_at',
    same=['ended_at', 'start_lon', 'start_lat', 'end_lon', 'end_lat', 'activity', 'is_user_edited'],
    columns=['distance_m', 'probability', 'utc_offset_min', 'details', 'flags']
) }}
