-- When a model is fitted, and how its versions are kept. The dbt macro fitted_model calls these.

create or replace function wayfix._current_model(model_name text)
returns wayfix.fitted_models
language sql stable parallel safe
return (select fitted_models from wayfix.fitted_models where name = model_name order by version desc limit 1);

create or replace function wayfix._needs_fit(model_name text, truth text, n_rows_now bigint)
returns boolean
language sql stable parallel safe
as $$
    select
        case
            when origin = 'imported' then false
            when origin is null then n_rows_now > 0
            else truth_fingerprint is distinct from truth or n_rows_now >= 2 * n_rows or n_rows_now < n_rows
        end
    from wayfix._current_model(model_name)
$$;

-- fitted is {"parameters": ..., "scores": ..., "provenance": ...}, or NULL when the data no longer supports a model.
create or replace function wayfix._store_model(model_name text, truth text, n_rows_now bigint, fitted jsonb)
returns wayfix.fitted_models
language plpgsql volatile parallel unsafe
as $$
declare
    loaded constant integer[] := array(select load_id from raw.loads order by load_id);
    next_version constant integer := coalesce((wayfix._current_model(model_name)).version, 0) + 1;
begin
    -- Earlier versions stay for the record, unless they may hold something of a load that was removed.
    delete from wayfix.fitted_models
    where name = model_name and origin = 'fitted' and (fitted is null or not load_ids <@ loaded);
    if fitted is not null then
        insert into wayfix.fitted_models
            (name, version, origin, truth_fingerprint, n_rows, load_ids, parameters, scores, provenance)
        values (
            model_name, next_version, 'fitted', truth, n_rows_now, loaded, fitted -> 'parameters', fitted -> 'scores',
            jsonb_build_object('code_version', wayfix.code_version()) || coalesce(fitted -> 'provenance', '{}')
        );
    end if;
    return wayfix._current_model(model_name);
end
$$;
