-- Calibrated radii, and the model behind them.

create or replace function wayfix._nearest_towers(lons float8[], lats float8[], times float8[], towers bytea)
returns table (
    ordinal integer, tower_1_distance_m float8, tower_2_distance_m float8, tower_3_distance_m float8,
    tower_1_angle_deg float8, tower_2_angle_deg float8, tower_3_angle_deg float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import calls
return wrapping.call(plpy, calls.nearest_towers, lons, lats, times, towers)
$$;

create or replace function wayfix.nearest_towers(lons float8[], lats float8[], times timestamptz[])
returns table (
    ordinal integer, tower_1_distance_m float8, tower_2_distance_m float8, tower_3_distance_m float8,
    tower_1_angle_deg float8, tower_2_angle_deg float8, tower_3_angle_deg float8
)
language plpgsql stable parallel restricted
as $$
begin
    return query
    select * from wayfix._nearest_towers(
        lons, lats, array(select date_part('epoch', unnest(times))), (select towers from intermediate.int_towers_packed)
    );
end
$$;

comment on function wayfix.nearest_towers is
$$For each position, the metres and the degrees clockwise from north to the three nearest tower sites in service at its
time. NULL where there are fewer within 35 km. No row for a NULL position, or without a built tower list.
Example:
select * from wayfix.nearest_towers('{4.36}', '{52.01}', '{2024-03-04 12:00Z}')$$;

-- parts are packed track parts in order of device and day, and sources has a JSON array for each, or NULL.
create or replace function wayfix._fit_error_model(
    devices integer[], parts bytea[], sources text[], truth json, towers bytea
)
returns jsonb
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import calls
return wrapping.call(plpy, calls.fit, devices, parts, sources, truth, towers)
$$;

create or replace function wayfix._predict_errors(
    model jsonb, devices integer[], parts bytea[], sources text[], is_wanted boolean[], towers bytea
)
returns table (part integer, predictions bytea)
language plpython3u immutable parallel safe rows 20
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import calls
return wrapping.call(plpy, calls.predict, model, devices, parts, sources, is_wanted, towers)
$$;

create or replace function wayfix._stretches(model jsonb, level float8)
returns float8[]
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import calls
return wrapping.call(plpy, calls.stretches, model, level)
$$;

create or replace function wayfix._require(is_met boolean, message text, variadic arguments text[] default '{}')
returns void
language plpgsql immutable parallel safe
as $$
begin
    if is_met is not true then
        raise invalid_parameter_value using message = format(message, variadic arguments);
    end if;
end
$$;

-- A misspelt name or an unbuilt load must not read as a device that was never seen.
create or replace function wayfix._fixes_between(wanted_device text, from_at timestamptz, to_at timestamptz)
returns table (
    fix_id bigint, fixed_at timestamptz, lon float8, lat float8, accuracy_m float8, radius_68_m float8,
    radius_95_m float8, inputs integer, reason text
)
language plpgsql stable parallel unsafe
as $$
declare
    found_device constant raw.devices := (select devices from raw.devices where device = wanted_device);
begin
    perform wayfix._require(found_device.device_id is not null, 'no device is called %L', wanted_device);
    perform wayfix._require(
        not found_device.is_reference, '%L is a reference, whose errors are not predicted', wanted_device
    );
    perform wayfix._require(from_at <= to_at, 'from_at %L must not be after to_at %L', from_at::text, to_at::text);
    if wayfix._is_behind('analytics.fix_predictions') then
        raise object_not_in_prerequisite_state
        using message = 'the predictions are behind the loaded files or the model: run `wayfix build` first';
    end if;
    return query
    select
        fixes.fix_id, fixes.fixed_at, fixes.lon, fixes.lat, fixes.accuracy_m, fixes.radius_68_m, fixes.radius_95_m,
        fixes.inputs, fixes.reason
    from analytics.fix_predictions as fixes
    where fixes.subject_id = found_device.subject_id and fixes.device_id = found_device.device_id
        and fixes.day between (from_at at time zone 'UTC')::date and (to_at at time zone 'UTC')::date
        and fixes.fixed_at between from_at and to_at;
end
$$;

create or replace function wayfix.predict_radius(
    device text, level float8, from_at timestamptz default '-infinity', to_at timestamptz default 'infinity'
)
returns table (
    fix_id bigint, fixed_at timestamptz, lon float8, lat float8, accuracy_m float8, radius_m float8, reason text
)
language plpgsql stable parallel unsafe
as $$
declare
    stretches float8[];
begin
    perform wayfix._require(level > 0 and level < 1, 'level must be between 0 and 1, got %s', level::text);
    stretches := (select wayfix._stretches(parameters, level) from analytics.error_model);
    return query
    select
        fixes.fix_id, fixes.fixed_at, fixes.lon, fixes.lat, fixes.accuracy_m,
        round(100 * fixes.radius_68_m * (fixes.radius_95_m / fixes.radius_68_m) ^ stretches[fixes.inputs + 1]) / 100,
        coalesce(fixes.reason, case when stretches[fixes.inputs + 1] is null then 'level_too_high' end)
    from wayfix._fixes_between(device, from_at, to_at) as fixes
    order by fixes.fixed_at, fixes.fix_id;
end
$$;

comment on function wayfix.predict_radius is
$$A device's measured fixes between two instants, both included, each with the radius in metres that holds the true
position with the chance given as level. NULL with the reason of analytics.fix_predictions, or with level_too_high
when the calibration data is too little to vouch for that level.
Example:
select device, fixed_at, radius_m
from raw.devices, wayfix.predict_radius(device, 0.99)
where device = 'phone-1'$$;

create or replace function wayfix._check_model_file(file jsonb)
returns void
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import reading
return wrapping.call(plpy, reading.check_model_file, file or "null")
$$;

create or replace function wayfix.export_error_model()
returns jsonb
language sql stable parallel safe
return (
    select
        jsonb_build_object(
            'format', 'wayfix error model', 'parameters', parameters, 'scores', scores,
            'provenance', jsonb_build_object('fitted_at', stored_at, 'fitted_version', version) || provenance
        )
    from wayfix._current_model('error_model')
    where name is not null
);

comment on function wayfix.export_error_model is
$$The calibrated model in use, with its held-out scores and provenance, as plain JSON without any position. NULL when
there is none.
Example:
select wayfix.export_error_model() -> 'provenance'$$;

create or replace function wayfix.import_error_model(
    file jsonb, file_name text default null, file_sha256 text default null
)
returns integer
language plpgsql volatile parallel unsafe
as $$
declare
    in_use wayfix.fitted_models;
begin
    perform wayfix._check_model_file(file);
    perform pg_advisory_xact_lock(hashtext('wayfix.build'));
    in_use := wayfix._current_model('error_model');
    if in_use.origin = 'imported' and in_use.parameters = file -> 'parameters' then
        return in_use.version;
    end if;
    insert into wayfix.fitted_models (name, version, origin, n_rows, parameters, scores, provenance)
    values (
        'error_model', coalesce(in_use.version, 0) + 1, 'imported', (file #> '{provenance,n_fixes}')::bigint,
        file -> 'parameters', file -> 'scores',
        file -> 'provenance' || jsonb_build_object('imported_file', file_name, 'imported_sha256', file_sha256)
    );
    update wayfix.built_versions set input_version = 0 where relation = 'analytics.error_model';
    return coalesce(in_use.version, 0) + 1;
end
$$;

comment on function wayfix.import_error_model is
$$Checks a result of export_error_model, stores it as the next version and returns that version. It is used from the
next build on, until another is imported or a refit is asked for. Importing the model that is in use changes nothing.
Example:
select wayfix.import_error_model(file) from wayfix.export_error_model() as file where file is not null$$;
