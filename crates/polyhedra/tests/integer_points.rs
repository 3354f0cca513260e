//! Each operation against the enumeration of integer points in a small box.

use std::collections::BTreeSet;

use fastrand::Rng;
use wherefore_integer::Int;
use wherefore_polyhedra::{Constraint, Linear, Polyhedron, Union};

const REACH: i64 = 3;
const CASES: u64 = 400;

type Point = [i64; 3];

fn grid(reach: i64) -> impl Iterator<Item = Point> {
    let axis = move || -reach..=reach;
    axis().flat_map(move |x| axis().flat_map(move |y| axis().map(move |z| [x, y, z])))
}

fn value(expression: &Linear, point: Point) -> Int {
    let terms = expression.terms().iter();
    terms.fold(expression.constant.clone(), |sum, (at, by)| {
        sum + &(by * &point[*at as usize].into())
    })
}

fn admits(constraints: &[Constraint], point: Point) -> bool {
    constraints.iter().all(|constraint| {
        let value = value(&constraint.expression, point);
        value.is_zero() || (!constraint.is_equality && value.is_positive())
    })
}

fn points(polyhedron: Option<&Polyhedron>) -> BTreeSet<Point> {
    let Some(polyhedron) = polyhedron else { return BTreeSet::new() };
    let constraints: Vec<_> = polyhedron.constraints().collect();
    grid(REACH + 1).filter(|&point| admits(&constraints, point)).collect()
}

fn linear(rng: &mut Rng) -> Linear {
    let constant = rng.i64(-4..=4).into();
    Linear::new((0..3).map(|at| (at, (rng.i64(-3..=3) * rng.i64(0..=1)).into())), constant)
}

fn constraints(rng: &mut Rng, boxed: bool) -> Vec<Constraint> {
    let mut all: Vec<_> = (0..rng.usize(0..5))
        .map(|_| Constraint { expression: linear(rng), is_equality: rng.u8(..6) == 0 })
        .collect();
    for axis in (0..3).filter(|_| boxed).map(Linear::variable) {
        all.push(Constraint::at_least(&axis, &(-REACH).into()));
        all.push(Constraint::at_most(&axis, &REACH.into()));
    }
    rng.shuffle(&mut all);
    all
}

fn polyhedron(rng: &mut Rng, boxed: bool) -> Polyhedron {
    loop {
        match Polyhedron::from_constraints(constraints(rng, boxed)) {
            Some(found) if !points(Some(&found)).is_empty() => return found,
            _ => {}
        }
    }
}

fn for_each_case(test: impl Fn(&mut Rng, bool)) {
    (0..CASES).for_each(|seed| test(&mut Rng::with_seed(seed), seed % 2 == 0));
}

#[test]
fn meet_keeps_exactly_the_common_points() {
    for_each_case(|rng, boxed| {
        let given = constraints(rng, boxed);
        let expected: BTreeSet<_> = grid(REACH + 1).filter(|&it| admits(&given, it)).collect();
        let first = Polyhedron::from_constraints(given);
        assert_eq!(points(first.as_ref()), expected);
        let second = polyhedron(rng, false);
        let both = first.and_then(|first| first.meet(&second));
        assert_eq!(points(both.as_ref()), &expected & &points(Some(&second)));
    });
}

#[test]
fn the_hull_includes_both_sides_and_reaches_no_further_in_any_direction() {
    for_each_case(|rng, boxed| {
        let (a, b) = (polyhedron(rng, boxed), polyhedron(rng, boxed));
        let hull = a.hull(&b);
        assert!(points(Some(&hull)).is_superset(&(&points(Some(&a)) | &points(Some(&b)))));
        assert!(hull.includes(&a) && hull.includes(&b));
        for direction in (0..20).map(|_| linear(rng)) {
            let least = a.minimum(&direction).min(b.minimum(&direction));
            assert_eq!(hull.minimum(&direction), least);
        }
    });
}

#[test]
fn bounds_and_inclusion_are_true_of_the_points() {
    for_each_case(|rng, boxed| {
        let (a, b, direction) = (polyhedron(rng, boxed), polyhedron(rng, false), linear(rng));
        let least = points(Some(&a)).into_iter().map(|point| value(&direction, point)).min();
        assert!(a.minimum(&direction) <= least && (!boxed || a.minimum(&direction).is_some()));
        assert!(!b.includes(&a) || points(Some(&b)).is_superset(&points(Some(&a))));
        assert!(a.clone().meet(&b).is_none_or(|both| a.includes(&both) && b.includes(&both)));
    });
}

#[test]
fn projections_and_images_hold_the_mapped_points_and_keep_the_bounds() {
    for_each_case(|rng, boxed| {
        let (before, axis, assigned) = (polyhedron(rng, boxed), rng.u32(0..3), linear(rng));
        let image = before.clone().assigned(axis, &assigned).unwrap();
        let mut shadow = before.clone();
        shadow.forget(axis);
        let [in_image, in_shadow] =
            [&image, &shadow].map(|it| it.constraints().collect::<Vec<_>>());
        for mut point in points(Some(&before)) {
            point[axis as usize] = value(&assigned, point).to_i64().unwrap();
            assert!(admits(&in_image, point) && admits(&in_shadow, point));
        }
        for direction in (0..20).map(|_| linear(rng)) {
            let Some(factor) = direction.coefficient(axis) else {
                assert_eq!(shadow.minimum(&direction), before.minimum(&direction));
                continue;
            };
            let pulled_back =
                direction.plus_scaled(factor, &assigned.minus(&Linear::variable(axis)));
            assert!(image.minimum(&direction) >= before.minimum(&pulled_back));
            assert_eq!(shadow.minimum(&direction), None);
        }
    });
}

#[test]
fn widening_includes_its_operands_keeps_thresholds_and_stops() {
    for_each_case(|rng, _| {
        let (mut reached, step) = (polyhedron(rng, true), linear(rng));
        let thresholds = constraints(rng, false);
        for round in 0.. {
            let next = reached.clone().assigned(0, &step).unwrap();
            if reached.includes(&next) {
                break;
            }
            let hull = reached.hull(&next);
            reached = reached.widen(&hull, &thresholds);
            assert!(round < 20 && points(Some(&reached)).is_superset(&points(Some(&hull))));
            assert!(thresholds.iter().all(|it| !hull.satisfies(it) || reached.satisfies(it)));
        }
    });
}

#[test]
fn a_union_has_the_points_of_its_members() {
    for_each_case(|rng, _| {
        let (mut union, mut expected) = (Union::default(), BTreeSet::new());
        for member in (0..3).map(|_| polyhedron(rng, true)) {
            expected.extend(points(Some(&member)));
            union.insert(member, ());
        }
        let kept = union.members().iter().flat_map(|member| points(Some(&member.0)));
        assert_eq!(kept.collect::<BTreeSet<_>>(), expected);
        let other = polyhedron(rng, true);
        assert!(!union.subsumes(&other) || expected.is_superset(&points(Some(&other))));
    });
}

#[test]
fn a_box_of_many_dimensions_stays_in_blocks() {
    let cube = |side: i64| {
        let bounds = |axis: Linear| {
            [Constraint::at_most(&axis, &side.into()), Constraint::non_negative(axis)]
        };
        Polyhedron::from_constraints((0..200).map(Linear::variable).flat_map(bounds)).unwrap()
    };
    let hull = cube(1).hull(&cube(2));
    assert!(hull.includes(&cube(2)) && cube(2).includes(&hull));
    assert_eq!(hull.related(7), [7]);
}
