//! A disk that fills and empties, for one server alone. It is a limit on the size of files, so it needs no root.

use rlimit::{INFINITY, Resource};

use super::Server;

impl Server {
    /// From now on every write to a file fails, also to `server.log`. Health says so after the first write that is tried.
    pub fn fill_disk(&self) {
        self.limit_files_to(0);
    }

    pub fn empty_disk(&self) {
        self.limit_files_to(INFINITY);
    }

    /// A write that crosses this size is torn, as the one that fills a disk is.
    pub fn limit_files_to(&self, bytes: u64) {
        rlimit::prlimit(self.child.id() as i32, Resource::FSIZE, Some((bytes, INFINITY)), None).unwrap();
    }

    /// `status` is `ok` or `degraded`. Gives the reason.
    #[track_caller]
    pub fn health_becomes(&self, status: &str) -> String {
        let health = super::eventually(status, || Some(self.json("/api/health")).filter(|now| now["status"] == status));
        health["reason"].as_str().unwrap_or_default().into()
    }
}
