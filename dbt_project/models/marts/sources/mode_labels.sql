{{ config(materialized='kept_view', refill_by='device') }}

{{ device_evidence(
    'mode_labels', 'started_at',
    same=['ended_at', 'mode'],
    columns=[]
) }}
