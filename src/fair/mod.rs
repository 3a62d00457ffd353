//! An account's share of what all accounts use: the disk, memory, and the workers' time.
//!
//! One rule holds for all of them. While there is enough, anyone may have what they ask for. When there is not, it is
//! the accounts that take the most who give way.

mod pool;
mod threads;
mod turns;

pub use pool::{Claim, Pool};
pub use threads::{cores, in_background, in_parallel};
pub use turns::{Turn, Turns};

/// The account of a record's or a session's owner. Each guest is an owner, named `guest.ID`, and all share one account.
pub fn account_of(owner: Option<&str>) -> &str {
    owner.and_then(|owner| owner.split('.').next()).unwrap_or_default()
}

/// The most that one account may have if all are to fit in `capacity`, or `None` if they fit as they are. Accounts
/// that want less keep all they want, and the others divide the rest equally (max-min fairness).
pub fn share(capacity: u64, wanted: impl IntoIterator<Item = u64>) -> Option<u64> {
    let mut wanted: Vec<u64> = wanted.into_iter().collect();
    wanted.sort_unstable();
    let mut left = capacity;
    for (served, &amount) in wanted.iter().enumerate() {
        let equal_part = left / (wanted.len() - served) as u64;
        if amount > equal_part {
            return Some(equal_part);
        }
        left -= amount;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn small_accounts_keep_all_they_want_and_large_ones_divide_the_rest() {
        assert_eq!(share(100, [10, 500, 20, 40]), Some(35));
        assert_eq!(share(100, [500]), Some(100));
        assert_eq!(share(100, [10, 90]), None);
        assert_eq!(share(100, []), None);
    }
}
