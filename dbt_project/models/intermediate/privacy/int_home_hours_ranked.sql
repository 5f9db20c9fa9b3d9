{{ config(versioned_by='content') }}

-- wayfix._best_hours reads the tracks of the subjects in {{ source('raw', 'subject_details') }}.
select wayfix._best_hours() as hours
where exists (select 1 from {{ ref('int_tracks_audited') }})
