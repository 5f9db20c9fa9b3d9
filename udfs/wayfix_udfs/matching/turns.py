"""Split the junctions where turns are forbidden or slow, so that a plain shortest-path search respects them.

At such a junction every link ends and begins at a vertex of its own, and a link of no length stands for each turn that
is allowed. A restriction that runs over whole ways gets its own copies of their links.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

Turn = tuple[int, ...]  # link ids, in the order driven

_SHARP_DEG = 40


class Link(NamedTuple):
    link_id: int
    source: int
    target: int
    way: int | None
    source_node: int
    target_node: int
    first_heading_deg: float | None
    last_heading_deg: float | None
    is_fast: bool


class Restriction(NamedTuple):
    is_only: bool
    from_way: int
    via_node: int | None
    via_ways: list[int] | None
    to_way: int


class SplitLink(NamedTuple):
    link_id: int
    replaces_link_id: int  # for a turn, the link that it leads from
    source: int
    target: int
    turn_s: float | None  # None for a link along a road


def split_junctions(
    links_json: str,
    restrictions_json: str,
    fast_crossings: list[int],
    sharp_turn_s: float,
    next_link_id: int,
    next_vertex: int,
) -> list[SplitLink]:
    """`links_json` holds all links at the junctions concerned, and `fast_crossings` the vertices with slow turns."""
    links = {link.link_id: link for link in sorted(itertools.starmap(Link, json.loads(links_json)))}
    leaving: defaultdict[int, list[int]] = defaultdict(list)
    on_way: defaultdict[int | None, list[int]] = defaultdict(list)
    for link in links.values():
        leaving[link.source].append(link.link_id)
        on_way[link.way].append(link.link_id)

    forbidden: set[Turn] = set()
    for restriction in itertools.starmap(Restriction, json.loads(restrictions_json)):
        named = {
            turn for first in on_way[restriction.from_way] for turn in _named((first,), restriction, links, leaving)
        }
        if not restriction.is_only:
            forbidden |= named
            continue
        begun = {turn[:length] for turn in named for length in range(1, len(turn))}
        forbidden |= {(*turn, out) for turn in begun for out in leaving[links[turn[-1]].target]} - begun - named

    begun = {turn[:length] for turn in forbidden for length in range(1, len(turn))}
    slow = set(fast_crossings)
    split = {links[turn[-1]].target for turn in begun} | slow
    states = sorted(begun | {(id_,) for id_, link in links.items() if split & {link.source, link.target}})
    link_ids, vertices = itertools.count(next_link_id), itertools.count(next_vertex)
    along: dict[Turn, SplitLink] = {}
    for state in states:
        link = links[state[-1]]
        source, target = (next(vertices) if end in split else end for end in (link.source, link.target))
        along[state] = SplitLink(next(link_ids) if len(state) > 1 else link.link_id, link.link_id, source, target, None)

    turns = []
    for state in states:
        arrival = links[state[-1]]
        for out in leaving[arrival.target] if arrival.target in split else []:
            endings = [(*state[start:], out) for start in range(len(state) + 1)]
            if forbidden.isdisjoint(endings):
                then = along[next(ending for ending in endings if ending in along)]
                turn_s = sharp_turn_s if arrival.target in slow and _is_sharp(arrival, links[out]) else 0.0
                turns.append(SplitLink(next(link_ids), arrival.link_id, along[state].target, then.source, turn_s))
    return [*along.values(), *turns]


def _named(
    so_far: Turn, restriction: Restriction, links: dict[int, Link], leaving: dict[int, list[int]]
) -> Iterator[Turn]:
    """The ways of going on from here that the restriction describes."""
    last, via_ways = links[so_far[-1]], restriction.via_ways or []
    is_through = {links[id_].way for id_ in so_far[1:]} == set(via_ways)
    if not via_ways and last.target_node != restriction.via_node:
        return
    for out in leaving[last.target]:
        # The two directions of an edge differ in the last bit of their ids.
        is_reversal = out == last.link_id ^ 1
        if is_through and links[out].way == restriction.to_way:
            is_along_one_way = not via_ways and restriction.from_way == restriction.to_way
            if not is_along_one_way or is_reversal != restriction.is_only or len(leaving[last.target]) == 1:
                yield (*so_far, out)
        elif links[out].way in via_ways and not is_reversal and out not in so_far:
            yield from _named((*so_far, out), restriction, links, leaving)


def _is_sharp(arrival: Link, departure: Link) -> bool:
    if arrival.last_heading_deg is None or departure.first_heading_deg is None:
        return False
    turned_deg = abs((departure.first_heading_deg - arrival.last_heading_deg + 180) % 360 - 180)
    return (arrival.is_fast or departure.is_fast) and turned_deg > _SHARP_DEG
