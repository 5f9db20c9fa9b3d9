select
    device,
    day,
    n_fixes
from {{ ref('wayfix', 'tracks') }}
where kind = 'measured'
