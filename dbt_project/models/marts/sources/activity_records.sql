{{ config(materialized='kept_view', refill_by='device') }}

{{ device_evidence(
    'activity_records', 'observed_at',
    same=['activity', 'confidence'],
    columns=['activities', 'confidences']
) }}
