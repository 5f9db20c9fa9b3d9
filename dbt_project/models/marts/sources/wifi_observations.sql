{{ config(materialized='kept_view', refill_by='device') }}

{{ device_evidence(
    'wifi_observations', 'observed_at',
    same=['transmitter', 'rssi_dbm'],
    columns=['frequency_mhz', 'scan_id']
) }}
