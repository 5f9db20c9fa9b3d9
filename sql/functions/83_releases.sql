create or replace function wayfix._policy_to_release(name text)
returns jsonb
language plpgsql stable strict parallel unsafe
as $$
declare
    chosen constant jsonb := (select to_jsonb(policies) from wayfix.release_policies as policies where policy = name);
begin
    if chosen is null then
        raise invalid_parameter_value using message = format(
            'policy must be one of %s, not %L',
            (select string_agg(policy, ', ' order by policy) from wayfix.release_policies), name
        );
    elsif to_regclass('analytics.privacy_tradeoffs') is null or exists (select from wayfix.outdated_relations()) then
        raise object_not_in_prerequisite_state using
            message = 'the results are behind the loaded files: run `wayfix build` first';
    end if;
    return chosen;
end
$$;

create or replace function wayfix._released_parts(policy jsonb)
returns table (pseudonym text, wkb bytea)
language plpython3u volatile strict parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import stored
return wrapping.call(plpy, stored.released_parts, plpy, policy)
$$;

create or replace function wayfix.released_fixes(policy text)
returns table (pseudonym text, fixed_at timestamptz, lon float8, lat float8, accuracy_m float8)
language sql volatile parallel unsafe
as $$
    select
        pseudonym, to_timestamp(public.st_m((fix).geom)), public.st_x((fix).geom), public.st_y((fix).geom),
        nullif(public.st_z((fix).geom), 'NaN')
    from (
        select pseudonym, public.st_dumppoints(public.st_geomfromwkb(wkb)) as fix
        from wayfix._released_parts(wayfix._policy_to_release(policy))
    ) as fixes
    where (fix).path[1] > 1
$$;

comment on function wayfix.released_fixes is
$$Every device's track under a policy of wayfix.release_policies, in order of pseudonym and time. It remembers the homes
that it has cloaked, and unlike `wayfix release` it does not hold the result to max_found_share. For the owner only.
Example:
select count(*) from wayfix.released_fixes('research')
Result:
0$$;

create or replace function wayfix.audit_policy(policy text)
returns table (
    finder text, median_error_m float8, found_share float8, right_address_share float8, singled_out_share float8,
    linked_share float8, fixes_kept_share float8, trip_length_error float8, flows_kept_share float8,
    places_kept_share float8, n_subjects integer, n_devices integer, n_known_homes integer
)
language sql stable parallel unsafe
as $$
    select *
    from jsonb_to_recordset(
        (select wayfix._assessment(chosen) from wayfix._policy_to_release(policy) as chosen where chosen is not null)
    ) as assessed (
        finder text, median_error_m float8, found_share float8, right_address_share float8, singled_out_share float8,
        linked_share float8, fixes_kept_share float8, trip_length_error float8, flows_kept_share float8,
        places_kept_share float8, n_subjects integer, n_devices integer, n_known_homes integer
    )
$$;

comment on function wayfix.audit_policy is
$$What a release under a policy would give away and keep: a row for each home finder and one for any, with the columns
of analytics.privacy_tradeoffs. No rows for NULL or without tracks. For the owner only.
Example:
select finder, found_share, places_kept_share from wayfix.audit_policy('research')$$;
