{# Logbook rows with the device that each names. Letter case counts only where two devices differ by nothing else. #}
{% macro logbook_entries_of_devices() -%}
    (
        select
            devices.subject_id,
            devices.device_id,
            devices.is_reference,
            entries.*
        from {{ source('raw', 'logbook_entries') }} as entries
        inner join (
            select
                *,
                count(*) over (partition by lower(device)) = 1 as has_no_namesake
            from {{ ref('stg_raw__devices') }}
        ) as devices
            on
                lower(entries.device) = lower(devices.device)
                and (devices.has_no_namesake or entries.device = devices.device)
    )
{%- endmacro %}
