{{ config(materialized='kept_view', refill_by='device') }}

{{ device_evidence(
    'provider_visits', 'started_at',
    same=['ended_at', 'lon', 'lat', 'place_id', 'semantic_type', 'hierarchy_level', 'is_user_edited'],
    columns=['centre_lon', 'centre_lat', 'name', 'address', 'probability', 'utc_offset_min', 'details', 'flags']
) }}
