{# A raw table's rows by name of subject and device. A row that an earlier load of the device holds too, going by its
   time and the columns `same`, counts once, and load_ids lists all loads that hold it. #}
{% macro device_evidence(table_name, time, same, columns) %}
    {% set twins %}
        from {{ source('raw', table_name) }} as twin
        where
            (twin.subject_id, twin.device_id, twin.{{ time }})
            = (evidence.subject_id, evidence.device_id, evidence.{{ time }})
            {%- for column in same %}
            and twin.{{ column }} is not distinct from evidence.{{ column }}
            {%- endfor %}
    {% endset %}
    select
        devices.subject,
        devices.device,
        {%- for column in [time] + same + columns + ['subject_id', 'device_id', 'load_id', 'record_number'] %}
        evidence.{{ column }},
        {%- endfor %}
        coalesce(
            (select array_agg(distinct twin.load_id) {{ twins }}), array[evidence.load_id]
        ) as load_ids
    from {{ source('raw', table_name) }} as evidence
    inner join {{ ref('stg_raw__devices') }} as devices
        on evidence.subject_id = devices.subject_id and evidence.device_id = devices.device_id
    where not exists (select 1 {{ twins }} and twin.load_id < evidence.load_id)
{% endmacro %}
