select
    {{ device_columns('tracks') }},
    drawn.n_points,
    drawn.singled_out_share
from wayfix._unicity({{ setting('unicity_cell_m') }}, {{ setting('unicity_window_s') }}) as drawn
inner join {{ ref('int_tracks_audited') }} as tracks on drawn.device_id = tracks.device_id
where (select count(distinct subject_id) from {{ ref('int_tracks_audited') }}) > 1
