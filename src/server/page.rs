//! Paged lists: `?limit=` and `?after=` in, `{"items", "next"}` out.

use serde::{Deserialize, Serialize};

use super::error::{ApiError, ApiResult};

const MAX_LIMIT: usize = 10_000;

#[derive(Deserialize)]
pub struct Paging {
    limit: Option<String>,
    after: Option<String>,
}

#[derive(Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `after` of the next page; null on the last.
    pub next: Option<String>,
}

impl Paging {
    pub fn limit(&self, default: usize) -> ApiResult<usize> {
        match self.limit.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::parse::<usize>) {
            None => Ok(default),
            Some(Ok(limit @ 1..)) => Ok(limit.min(MAX_LIMIT)),
            Some(_) => Err(ApiError::bad_query(format!("`limit` must be a whole number from 1 to {MAX_LIMIT}."))),
        }
    }

    pub fn after(&self) -> Option<&str> {
        self.after.as_deref().filter(|text| !text.is_empty())
    }
}

impl<T> Page<T> {
    /// `items` has more than `limit` if there is another page.
    pub fn new(mut items: Vec<T>, limit: usize, cursor: impl Fn(&T) -> String) -> Self {
        let has_more = items.len() > limit;
        items.truncate(limit);
        Self { next: items.last().filter(|_| has_more).map(cursor), items }
    }
}

pub fn bad_cursor() -> ApiError {
    ApiError::bad_query("`after` must be the `next` of an earlier page.")
}
