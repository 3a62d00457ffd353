//! The one way in which jevsim calls other servers.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use awc::http::header::HeaderMap;
use awc::{Client, Connector};
use rustls::{ClientConfig, RootCertStore};

/// The host's roots for company proxies, and bundled ones for hosts that have none. It offers only HTTP/1.1, because
/// awc reuses dead HTTP/2 connections.
static TLS: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().expect("ring supports the default versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
});

/// This thread's client. It has no timeout, as awc's does not cover the body: callers set their own deadline. It
/// follows no redirect, which would hand the request's body to another host.
pub fn http_client() -> Client {
    thread_local! {
        static CLIENT: Client = Client::builder()
            .connector(Connector::new().rustls_0_23(TLS.clone()).limit(10_000).timeout(Duration::from_secs(10)))
            .add_default_header(("User-Agent", concat!("jevsim/", env!("CARGO_PKG_VERSION"))))
            .disable_timeout()
            .disable_redirects()
            .finish();
    }
    CLIENT.with(Client::clone)
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str, unit_s: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit_s).ok();
    let date =
        |text: &str| Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let precise = header("retry-after-ms").and_then(|text| seconds(text, 0.001));
    precise.or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| date(text))))
}
