{{ config(refill_by='device') }}

{% for table_name in [
    'fixes', 'activity_records', 'cell_observations', 'mode_labels', 'provider_trips', 'provider_visits',
    'wifi_observations'
] %}
    select
        '{{ table_name }}' as table_name,
        subject_id,
        device_id,
        load_id,
        count(*) as n_rows
    from {{ source('raw', table_name) }} as stored
    where {{ is_stale('stored') }}
    group by subject_id, device_id, load_id
    {{ 'union all' if not loop.last }}
{% endfor %}
