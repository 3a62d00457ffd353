//! Work on whole records, which are large and slow to replay. Accounts take turns at it, and share the memory in
//! which its results wait for their clients.

use std::future::{Ready, ready};
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use actix_web::body::{MessageBody, SizedStream};
use actix_web::dev::Payload;
use actix_web::http::StatusCode;
use actix_web::{FromRequest, HttpRequest, web};
use bytes::Bytes;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::fair::{Claim, Pool, Turn, Turns};
use crate::records::Record;
use crate::services::{Services, Sharable, Visitor};

const QUEUE_LIMIT: Duration = Duration::from_secs(60);
/// A download that is not read for this long is cut off, which frees its memory.
const UNREAD_LIMIT: Duration = Duration::from_secs(45);
const DOWNLOADS_BYTES: u64 = 64 << 20;
/// What a download takes besides its compressed content: zstd's and gzip's state, and the chunks on their way.
const STREAM_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: u64 = 64 << 10;

pub struct HeavyWork {
    reading: Turns,
    uploading: Turns,
    /// Keeps an account's downloads in a line, so that each is counted before the next asks for memory.
    downloading: Turns,
    downloads: Arc<Pool>,
}

impl Default for HeavyWork {
    fn default() -> Self {
        let (downloading, downloads) = (Turns::new(Semaphore::MAX_PERMITS), Pool::new(DOWNLOADS_BYTES));
        Self { reading: Turns::new(2), uploading: Turns::new(3), downloading, downloads }
    }
}

async fn queued<T>(wait: impl Future<Output = T>) -> ApiResult<T> {
    let message = "The server is busy with other records, most likely your own. Try again when those are done.";
    timeout(QUEUE_LIMIT, wait).await.map_err(|_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message))
}

/// The records as one visitor may read them.
pub struct Heavy {
    work: web::Data<HeavyWork>,
    pub visitor: Visitor,
}

impl FromRequest for Heavy {
    type Error = ApiError;
    type Future = Ready<ApiResult<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let work = request.app_data::<web::Data<HeavyWork>>().expect("the app has it").clone();
        ready(Visitor::from_request(request, payload).into_inner().map(|visitor| Self { work, visitor }))
    }
}

impl Heavy {
    /// The holders of one account's share links count as an account of their own.
    fn account(&self) -> String {
        match &self.visitor {
            Visitor::ShareHolder(_, key) => format!("shared by {}", key.account()),
            visitor => visitor.account().into(),
        }
    }

    pub async fn turn_to_upload(&self) -> ApiResult<Turn> {
        queued(self.work.uploading.wait(&self.account())).await
    }

    /// Runs `work` on a record, off the sessions' threads.
    pub async fn with_record<T: Send + 'static>(
        &self,
        services: &Shared,
        id: &str,
        work: impl FnOnce(&Services, Record) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let turn = queued(self.work.reading.wait(&self.account())).await?;
        let (services, id, visitor) = (services.clone(), id.to_owned(), self.visitor.clone());
        let job = move || {
            let _held_until_done = turn;
            work(&services, find(&services, &visitor, &id)?)
        };
        web::block(job).await?
    }

    /// A body of what `write` makes of a record. It waits compressed, and is streamed as the client reads it. No turn
    /// is held meanwhile, so a slow client holds up only its own account.
    pub async fn download<W: FnOnce(&Services, Record, &mut dyn Write) -> ApiResult<()> + Send + 'static>(
        &self,
        services: &Shared,
        id: &str,
        write: W,
    ) -> ApiResult<impl MessageBody + use<W>> {
        let account = self.account();
        let room = async {
            (self.work.downloading.wait(&account).await, self.work.downloads.claim(&account, STREAM_BYTES).await)
        };
        let (_head_of_line, mut claim) = queued(room).await?;
        let compress = |services: &Services, record| {
            let mut buffer = BufWriter::new(Compressing { encoder: zstd::Encoder::new(Vec::new(), 1)?, bytes: 0 });
            write(services, record, &mut buffer)?;
            let Compressing { encoder, bytes } = buffer.into_inner().map_err(io::Error::from)?;
            Ok((encoder.finish()?.into_boxed_slice(), bytes))
        };
        let (compressed, bytes) = self.with_record(services, id, compress).await?;
        claim.resize(STREAM_BYTES + compressed.len() as u64);
        Ok(stream(zstd::Decoder::with_buffer(Cursor::new(compressed))?, bytes, claim))
    }
}

/// Counts the bytes that it is given.
struct Compressing {
    encoder: zstd::Encoder<'static, Vec<u8>>,
    bytes: u64,
}

impl Write for Compressing {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.encoder.write(buffer).inspect(|&count| self.bytes += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A body is not polled while its client does not read, so the content is held by a task that can give up.
fn stream(mut content: impl Read + 'static, bytes: u64, claim: Claim) -> impl MessageBody {
    let (sender, receiver) = mpsc::channel(1);
    actix::spawn(async move {
        let _held_until_done = claim;
        loop {
            let mut chunk = Vec::new();
            let has_more = content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).is_ok_and(|count| count > 0);
            if !has_more || sender.send_timeout(Bytes::from(chunk), UNREAD_LIMIT).await.is_err() {
                return;
            }
        }
    });
    let chunks = futures_util::stream::try_unfold((receiver, bytes), async |(mut receiver, unsent)| {
        match receiver.recv().await {
            Some(chunk) => Ok(Some((chunk.clone(), (receiver, unsent - chunk.len() as u64)))),
            None if unsent == 0 => Ok(None),
            None => Err(io::Error::from(io::ErrorKind::TimedOut)),
        }
    });
    SizedStream::new(bytes, chunks)
}

/// Someone else's record looks the same as none.
pub fn check_visible(services: &Services, visitor: &Visitor, id: &str) -> ApiResult<()> {
    let owner = services.store.owner_of(id)?.filter(|owner| visitor.may_see(Sharable::Record, id, owner.as_deref()));
    owner.map(drop).ok_or_else(|| ApiError::not_found("record", id))
}

pub fn find(services: &Services, visitor: &Visitor, id: &str) -> ApiResult<Record> {
    check_visible(services, visitor, id)?;
    services.store.record(id)?.ok_or_else(|| ApiError::not_found("record", id))
}
