//! Real cities that the bundled maps know nothing of.

use std::path::PathBuf;

use super::{load, settings, successes};
use crate::citymap::import::{Extract, Options, import};
use crate::worlds::drive::traffic::{Traffic, audit};
use crate::worlds::drive::view::DriveWeather;
use crate::worlds::drive::weather::Conditions;

#[test]
#[ignore = "needs SHARED_DIR"]
fn every_extract_carries_an_hour_of_traffic_and_rules_arrives() {
    let folder = PathBuf::from(std::env::var_os("SHARED_DIR").unwrap()).join("osm");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let extracts: Vec<PathBuf> = files.filter(|path| path.extension().unwrap() != "md").collect();
    assert!(!extracts.is_empty());
    for path in extracts {
        let extract = Extract::read(&std::fs::read(&path).unwrap()).unwrap();
        let city = load(&import(&extract, Options::default()).unwrap().pack);
        let report = audit(&city, Traffic::new(&city, 40, Conditions::of(DriveWeather::Dry), 0, None), 3600);
        assert_eq!((report.collisions, report.stuck_cars), (0, 0), "{path:?}: {report:?}");
        assert_eq!(successes(&city, settings(40), 8), 8, "{path:?}");
    }
}
