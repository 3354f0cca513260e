use wherefore_system::explanation::Explanation;

use crate::plant::{HOSTILE, monitored, plant};
use crate::{batch, safety};

fn table(explanations: impl IntoIterator<Item = Explanation>) -> String {
    let mut out = Vec::new();
    wherefore_report::fmea(&batch(explanations), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn each_fault_stands_against_each_hazard() {
    let design = vec!["R=2".into()];
    let mut other =
        Explanation { hazard: "one".into(), design, all_minimal_found: false, ..monitored() };
    let partial = safety(&mut other);
    partial.faults[0].order = Some(1);
    partial.faults[0].rate = Some(2e-7);
    (partial.importance, partial.aggravating) = Default::default();
    assert_eq!(
        table([monitored(), other]),
        "\
fault,place,rate: both,rate: one (R=2),outage,latent,effect: both,Fussell-Vesely: both,effect: one (R=2),Fussell-Vesely: one (R=2)
a_fails,,0.0001,2e-7,,no,in a cut set of 2,1,single point,
b_fails,,0.0001,0.0001,,no,in a cut set of 2,1,in a cut set of 2 or fewer,
monitor_fails,,0.0001,0.0001,,yes,aggravates,0.988,not known,
trip_fails,,0.0001,0.0001,,no,protects,-0.25,not known,
lamp_fails,,0.0001,0.0001,,no,none,,not known,
"
    );
}

#[test]
fn a_fault_has_no_effect_only_if_it_could_not_aggravate() {
    let mut explanation = monitored();
    let safety = safety(&mut explanation);
    (safety.importance, safety.aggravating) = Default::default();
    assert!(table([explanation.clone()]).contains("yes,in no cut set,"));
    explanation.probability.clear();
    assert!(table([explanation]).contains("yes,none,"));
}

#[test]
fn no_name_is_a_formula() {
    let names = [&HOSTILE[..], &["-1+1", " +A1", "\t@x", "a;\"=1"]].concat();
    let text = table([Explanation { hazard: "a;=1".into(), ..plant(&names).explanation }]);
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().flatten().collect();
    assert_eq!(rows.len(), 293 + names.len());
    assert!(rows.iter().any(|row| &row[0] == "grid_loss:(s'=2)" && &row[5] == "single point"));
    assert!(rows.iter().all(|row| row[2].parse::<f64>().is_ok() && row[6].parse::<f64>().is_ok()));
    for delimiter in [b',', b';'] {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.delimiter(delimiter).flexible(true).has_headers(false);
        for row in reader.from_reader(text.as_bytes()).into_records() {
            let row = row.unwrap();
            assert!(!row.iter().any(|it| it.trim().starts_with(['=', '+', '-', '@'])), "{row:?}");
        }
    }
}
