//! An element's tags, less those that the importer has no use for.

/// The keys that the importer reads, up to their first colon.
const KEYS: &str = "access area barrier bicycle bridge building bus busway crossing crossing_ref cycleway direction \
    except give_way height highway hov junction kerb landuse lanes layer leisure location locked maxheight maxspeed \
    min_height motor_vehicle motorcar name natural oneway parking priority_road psv ref restriction service sidewalk \
    source stop taxi traffic_signals tunnel turn type vehicle waterway zone";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tags(Vec<(Box<str>, Box<str>)>);

impl Tags {
    /// Keeps the tag if the importer has a use for it. Keywords lose their capitals; names keep them.
    pub fn insert(&mut self, key: &str, value: &str) {
        static KNOWN: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| KEYS.split_whitespace().collect());
        let (key, value) = (key.trim(), value.trim());
        let family = key.split(':').next().unwrap_or(key);
        let unused = key == "source" || key.starts_with("name:");
        if value.is_empty() || unused || !KNOWN.iter().any(|known| known.eq_ignore_ascii_case(family)) {
            return;
        }
        let key = key.to_ascii_lowercase();
        let value = if matches!(key.as_str(), "name" | "ref") { value.into() } else { value.to_ascii_lowercase() };
        self.0.push((key.into(), value.into()));
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| **own == *key).map(|(_, value)| &**value)
    }

    /// The value of the first of `keys` that is present.
    pub fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.get(key) == Some(value)
    }

    /// Whether the key is present with any value but `no`.
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "no")
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Tags {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut tags = Self::default();
        pairs.into_iter().for_each(|(key, value)| tags.insert(key.as_ref(), value.as_ref()));
        tags
    }
}
