//! Places the boxes of an acyclic graph in rows, so that no two edges share a line and none passes
//! behind a box.

const GAP: f64 = 16.0;
/// Between two rows, where edges run aslant.
const BAND: f64 = 30.0;

pub(super) struct Item {
    pub(super) size: (f64, f64),
    /// The items from which an edge leads here. They come before it in the list.
    pub(super) earlier: Vec<usize>,
    /// It is in no higher row than any of these.
    pub(super) not_above: Vec<usize>,
}

pub(super) struct Edge {
    pub(super) ends: [usize; 2],
    pub(super) points: Vec<(f64, f64)>,
}

pub(super) struct Layers {
    /// The top left corner of each item.
    pub(super) corners: Vec<(f64, f64)>,
    pub(super) edges: Vec<Edge>,
    pub(super) size: (f64, f64),
}

/// An item, or the place that an edge takes in a row that it passes.
#[derive(Default)]
struct Slot {
    row: usize,
    size: (f64, f64),
    above: Vec<usize>,
    below: Vec<usize>,
    middle: f64,
}

/// Each item in the first row that is below its earlier ones and has room.
fn slots_of(items: &[Item], room: f64) -> Vec<Slot> {
    let (mut slots, mut used) = (Vec::<Slot>::new(), vec![0.0; items.len() + 1]);
    for item in items {
        let below = item.earlier.iter().map(|&it| slots[it].row + 1);
        let mut row =
            below.chain(item.not_above.iter().map(|&it| slots[it].row)).max().unwrap_or(0);
        while used[row] > 0.0 && used[row] + item.size.0 > room {
            row += 1;
        }
        used[row] += item.size.0 + GAP;
        slots.push(Slot { row, size: item.size, ..Slot::default() });
    }
    slots
}

/// Links the slots, with a new one wherever an edge passes a row. Returns the slots of each edge.
fn route(items: &[Item], slots: &mut Vec<Slot>) -> Vec<Vec<usize>> {
    let mut routes = Vec::new();
    for (index, item) in items.iter().enumerate() {
        for &earlier in &item.earlier {
            let mut route = vec![earlier];
            for row in slots[earlier].row + 1..slots[index].row {
                route.push(slots.len());
                slots.push(Slot { row, ..Slot::default() });
            }
            route.push(index);
            for pair in route.windows(2) {
                slots[pair[0]].below.push(pair[1]);
                slots[pair[1]].above.push(pair[0]);
            }
            routes.push(route);
        }
    }
    routes
}

/// Puts each slot of a row as near as it can be to those above it.
fn spread(row: &mut [usize], slots: &mut [Slot], width: f64) {
    for &index in row.iter() {
        let above = &slots[index].above;
        let sum: f64 = above.iter().map(|&it| slots[it].middle).sum();
        slots[index].middle = if above.is_empty() { width / 2.0 } else { sum / above.len() as f64 };
    }
    row.sort_by(|&a, &b| slots[a].middle.total_cmp(&slots[b].middle));
    let (mut edge, mut pushed) = (f64::MIN, 0.0);
    for &index in row.iter() {
        let slot = &mut slots[index];
        let middle = slot.middle.max(edge + slot.size.0 / 2.0);
        pushed += middle - slot.middle;
        (slot.middle, edge) = (middle, middle + slot.size.0 / 2.0 + GAP);
    }
    // The row moves back by as much as it was pushed on average, and then inside both edges.
    edge = 0.0;
    for &index in row.iter() {
        let slot = &mut slots[index];
        slot.middle = (slot.middle - pushed / row.len() as f64).max(edge + slot.size.0 / 2.0);
        edge = slot.middle + slot.size.0 / 2.0 + GAP;
    }
    edge = width;
    for &index in row.iter().rev() {
        let slot = &mut slots[index];
        slot.middle = slot.middle.min(edge - slot.size.0 / 2.0);
        edge = slot.middle - slot.size.0 / 2.0 - GAP;
    }
}

/// Where the edge to `other`, one of `neighbours`, meets a slot. Each edge has a place of its own.
fn port(slots: &[Slot], own: &Slot, neighbours: &[usize], other: usize) -> f64 {
    let rank = neighbours.iter().filter(|&&it| slots[it].middle < slots[other].middle).count();
    let part = (rank + 1) as f64 / (neighbours.len() + 1) as f64;
    (own.middle + (part - 0.5) * own.size.0).round()
}

/// The boxes of a row take at most `room`; the edges that pass it come on top of that.
pub(super) fn layers(items: &[Item], room: f64) -> Layers {
    let mut slots = slots_of(items, room);
    let routes = route(items, &mut slots);
    let mut rows = vec![Vec::new(); slots.iter().map(|it| it.row + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(index, slot)| rows[slot.row].push(index));
    let needed = |row: &Vec<usize>| row.iter().map(|&it| slots[it].size.0 + GAP).sum::<f64>() - GAP;
    let width = rows.iter().map(needed).fold(0.0, f64::max);
    let mut tops = vec![0.0];
    for row in &mut rows {
        spread(row, &mut slots, width);
        let height = row.iter().map(|&it| slots[it].size.1).fold(0.0, f64::max);
        tops.push(tops[tops.len() - 1] + height + BAND);
    }
    let edge = |route: Vec<usize>| {
        let points = route.windows(2).flat_map(|pair| {
            let (upper, lower) = (&slots[pair[0]], &slots[pair[1]]);
            let from = port(&slots, upper, &upper.below, pair[1]);
            let to = port(&slots, lower, &lower.above, pair[0]);
            let top = tops[lower.row];
            [(from, tops[upper.row] + upper.size.1), (from, top - BAND), (to, top - 8.0), (to, top)]
        });
        Edge { ends: [route[0], route[route.len() - 1]], points: points.collect() }
    };
    let corner = |slot: &Slot| ((slot.middle - slot.size.0 / 2.0).round(), tops[slot.row]);
    Layers {
        corners: slots[..items.len()].iter().map(corner).collect(),
        edges: routes.into_iter().map(edge).collect(),
        size: (width, tops[tops.len() - 1] - BAND),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_items(random: &mut fastrand::Rng) -> Vec<Item> {
        let item = |index| Item {
            size: (f64::from(random.u8(44..200)), f64::from(random.u8(27..70))),
            earlier: (0..index).filter(|_| random.u8(..4) == 0).collect(),
            not_above: Vec::new(),
        };
        (0..12).map(item).collect()
    }

    #[test]
    fn edges_share_no_point_of_their_routes_and_boxes_hide_nothing() {
        for seed in 0..200 {
            let items = random_items(&mut fastrand::Rng::with_seed(seed));
            let Layers { corners, edges, size } = layers(&items, 500.0);
            let covers = |index: usize, (x, y): (f64, f64)| {
                let ((left, top), (width, height)) = (corners[index], items[index].size);
                (left..left + width).contains(&x) && (top..top + height).contains(&y)
            };
            for (index, &(left, top)) in corners.iter().enumerate() {
                assert!(left >= 0.0 && left + items[index].size.0 <= size.0 + 1.0, "seed {seed}");
                let hidden = (0..items.len()).filter(|&it| covers(it, (left, top)));
                assert_eq!(Vec::from_iter(hidden), [index], "seed {seed}");
            }
            assert_eq!(edges.len(), items.iter().map(|it| it.earlier.len()).sum::<usize>());
            for (index, edge) in edges.iter().enumerate() {
                for &point in &edge.points[..edge.points.len() - 1] {
                    assert!((0..items.len()).all(|it| !covers(it, point)), "seed {seed}");
                    let is_shared = edges[..index].iter().any(|it| it.points.contains(&point));
                    assert!(!is_shared, "seed {seed}");
                }
            }
        }
    }
}
