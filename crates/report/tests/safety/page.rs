use wherefore_system::explanation::Explanation;

use crate::plant::{HOSTILE, monitored, ordinary, plant};
use crate::trees::{chain, imported};
use crate::{batch, folder, safety, script};

pub(crate) fn page(explanations: impl IntoIterator<Item = Explanation>) -> String {
    let mut out = Vec::new();
    wherefore_report::html(&batch(explanations), &[], &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn the_page_sorts_folds_prints_and_fits_a_narrow_window() {
    let folder = folder("page");
    let mut hostile = Explanation { hazard: HOSTILE[7].into(), ..plant(&HOSTILE).explanation };
    for importance in safety(&mut hostile).importance.values_mut() {
        (importance.risk_achievement, importance.birnbaum) = (Some(1234.5), Some(1.234e-5));
        importance.interval = Some([0.0, 2.0 * importance.fussell_vesely]);
    }
    let design = |it: Explanation, name: &str| Explanation { design: vec![name.into()], ..it };
    let several =
        [design(monitored(), "N=1"), design(imported(30), "N=2"), design(chain(30), "N=3")];
    let pages =
        [("plant", page([ordinary()])), ("hostile", page([hostile])), ("several", page(several))];
    for (name, page) in pages {
        std::fs::write(folder.join(format!("{name}.html")), page).unwrap();
    }
    std::fs::write(folder.join("imported.svg"), wherefore_report::tree::svg(&imported(9))).unwrap();
    if wherefore_testing::has_tool("chromium") {
        let printed = script(&folder, "playwright", "browse_safety.py");
        assert_eq!(printed.as_deref().unwrap_or("done\n"), "done\n");
    }
}

#[test]
fn ids_differ_and_every_link_has_its_target() {
    let causes = || Explanation { safety: None, ..monitored() };
    let page = page([causes(), ordinary(), causes(), imported(200), ordinary()]);
    let values = |start| page.split(start).skip(1).map(|rest| rest.split('"').next().unwrap());
    let ids: std::collections::HashSet<&str> = values(" id=\"").collect();
    assert_eq!(ids.len(), values(" id=\"").count());
    assert!(values("href=\"#").count() > 100);
    assert_eq!(values("href=\"#").find(|target| !ids.contains(target)), None);
}
