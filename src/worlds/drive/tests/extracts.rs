//! Real cities that the bundled maps know nothing of.

use std::path::PathBuf;

use super::{full_city, load, successes, watch};
use crate::citymap::import::{Extract, Options, import};
use crate::worlds::drive::weather::DriveWeather;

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
        let report = watch(&city, full_city(DriveWeather::Dry), 0, 3600);
        assert_eq!((report.collisions, report.stuck_cars, report.stuck_people), (0, 0, 0), "{path:?}: {report:?}");
        assert_eq!(successes(&city, full_city(DriveWeather::Dry), 8), 8, "{path:?}");
    }
}
