select
    loads.load_id,
    loads.path,
    loads.member,
    loads.format,
    loads.sha256,
    loads.archive_sha256,
    loads.size_bytes,
    loads.n_read,
    loads.n_loaded,
    loads.n_rejected,
    loads.n_unused,
    loads.options,
    loads.is_simulated,
    loads.loaded_at,
    loads.wayfix_version,
    loads.note,
    reasons.reasons
from {{ source('raw', 'loads') }} as loads
left join (
    select
        load_id,
        string_agg(format('%s %s: %s', n_records, outcome, reason), '; ' order by outcome, reason) as reasons
    from (
        select
            load_id,
            outcome,
            reason,
            sum(n_records) as n_records
        from {{ source('raw', 'skipped_records') }}
        group by load_id, outcome, reason
    ) as counted
    group by load_id
) as reasons on loads.load_id = reasons.load_id
