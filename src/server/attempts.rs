//! Slows down the guessing of tokens.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use actix_web::http::StatusCode;
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::error::{ApiError, ApiResult};
use crate::services::Visitor;

const MAX_GUESSES: usize = 10;
const WINDOW: Duration = Duration::from_secs(60);
const MAX_CLIENTS: usize = 10_000;
const ADDRESSES_PER_USER: usize = 8;

type Client = Option<IpAddr>;

#[derive(Default)]
pub struct Attempts(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// Oldest first: since when, and which hashes. A stale token that is sent again and again is one guess.
    guesses: IndexMap<Client, (Instant, Vec<String>)>,
    /// Where each user has lately got in from, so that one prankster cannot lock out a class that shares an address.
    known_addresses: HashMap<String, VecDeque<Client>>,
}

impl Attempts {
    /// `user` is whom the token belongs to. A client past the limit is not told whether there is one.
    pub fn judge(&self, address: Client, token_sha256: &str, user: Option<Visitor>) -> ApiResult<Option<Visitor>> {
        let (client, mut seen) = (address.map(network), self.0.lock());
        let Seen { guesses, known_addresses } = &mut *seen;
        let known_addresses = user.as_ref().map(|user| known_addresses.entry(user.account().into()).or_default());
        if known_addresses.as_ref().is_some_and(|known_addresses| known_addresses.contains(&client)) {
            return Ok(user);
        }
        let expired = guesses.partition_point(|_, (since, _)| since.elapsed() > WINDOW);
        guesses.drain(..expired.max(guesses.len().saturating_sub(MAX_CLIENTS)));
        if guesses.get(&client).is_some_and(|(_, wrong)| wrong.len() >= MAX_GUESSES) {
            let message = "Too many wrong tokens have come from your address. Try again in a minute.";
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too_many_attempts", message));
        }
        if let Some(known_addresses) = known_addresses {
            known_addresses.push_front(client);
            known_addresses.truncate(ADDRESSES_PER_USER);
            return Ok(user);
        }
        let (_, wrong) = guesses.entry(client).or_insert_with(|| (Instant::now(), Vec::new()));
        if !wrong.iter().any(|earlier| earlier == token_sha256) {
            wrong.push(token_sha256.into());
            tracing::warn!("a wrong token came from {}", address.map_or("?".into(), |address| address.to_string()));
        }
        Ok(None)
    }
}

/// One IPv6 client has a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}
