{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'fixed_at']}]) }}

{{ located(ref('fixes'), ref('int_days_recorded')) }}
