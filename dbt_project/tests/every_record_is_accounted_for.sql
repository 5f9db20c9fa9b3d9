-- The parser's count of what it read, against the rows that are really there and the records skipped with a reason.
with stored as (
    select
        table_name,
        load_id,
        sum(n_rows) as n_rows
    from {{ ref('int_rows_counted') }}
    group by table_name, load_id
    {% for table_name in [
        'access_points', 'addresses', 'cell_towers', 'device_settings', 'ip_ranges', 'land_uses', 'logbook_entries',
        'roads', 'subject_details', 'survey_signals', 'turn_restrictions'
    ] %}
        union all
        select
            '{{ table_name }}' as table_name,
            load_id,
            count(*) as n_rows
        from {{ source('raw', table_name) }}
        group by load_id
    {% endfor %}
),

written as (
    select
        table_name,
        load_id,
        sum(n_rows) as n_rows,
        sum(n_records) as n_records
    from {{ source('raw', 'load_contents') }}
    group by table_name, load_id
),

loaded as (
    select
        load_id,
        sum(written.n_records) as n_records,
        bool_and(coalesce(written.n_rows, 0) = coalesce(stored.n_rows, 0)) as has_all_rows
    from written
    full outer join stored using (table_name, load_id)
    group by load_id
),

skipped as (
    select
        load_id,
        sum(n_records) filter (where outcome = 'rejected') as n_rejected,
        sum(n_records) filter (where outcome = 'unused') as n_unused
    from {{ source('raw', 'skipped_records') }}
    group by load_id
)

select
    load_id,
    loads.path
from {{ source('raw', 'loads') }} as loads
full outer join loaded using (load_id)
left join skipped using (load_id)
where
    loads.n_read is distinct from loads.n_loaded + loads.n_rejected + loads.n_unused
    or loads.n_loaded <> coalesce(loaded.n_records, 0)
    or loads.n_rejected <> coalesce(skipped.n_rejected, 0)
    or loads.n_unused <> coalesce(skipped.n_unused, 0)
    or not loaded.has_all_rows
