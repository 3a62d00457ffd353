//! The way to one server: directly or through a proxy, with or without TLS.
//!
//! awc knows no proxies, and `Connection` has to see the bytes after decryption. So connections are opened here, and
//! awc speaks plain HTTP/1.1 over them. That also keeps it off HTTP/2, whose dead connections it would reuse.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use actix_tls::connect::{self, ConnectInfo};
use actix_web::dev::fn_service;
use awc::http::{Method, Uri};
use awc::{Client, ClientRequest, Connector};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use url::{Origin, Position, Url};

use super::connection::{Connection, MAX_HEAD_BYTES, Transport, parse_head};
use super::error::Error;
use super::proxy::Proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// awc's default of 100 would queue the calls of a busy worker.
const MAX_CONNECTIONS: usize = 10_000;
const USER_AGENT: &str = concat!("jevsim/", env!("CARGO_PKG_VERSION"));

/// It trusts the host's roots, for company proxies, and bundled ones, for hosts that have none.
static TLS: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().expect("ring supports the default versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
});

#[derive(Clone)]
pub struct Route {
    url: Url,
    proxy: Option<Proxy>,
}

impl Route {
    pub fn to(address: &str) -> Result<Self, Error> {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(Error::BadAddress)?;
        Ok(Self { proxy: Proxy::for_url(&url, |name| std::env::var(name).ok())?, url })
    }

    /// The proxy that reads and forwards the request. An encrypted request goes through a tunnel instead.
    pub fn forwarding_proxy(&self) -> Option<&Proxy> {
        self.proxy.as_ref().filter(|_| self.url.scheme() == "http")
    }

    /// With `reuse`, the request may go out on a connection that this thread has kept alive.
    pub fn request(&self, method: Method, reuse: bool) -> Result<ClientRequest, Error> {
        thread_local!(static CLIENTS: RefCell<HashMap<Origin, Client>> = RefCell::default());
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let path = &self.url[Position::BeforePath..Position::AfterQuery];
        let target = self.forwarding_proxy().map_or(path.into(), |_| format!("http://{host}{path}"));
        let uri = Uri::builder().scheme("http").authority(host).path_and_query(target).build();
        let uri = uri.map_err(|_| Error::BadAddress)?;
        let mut request = if reuse {
            CLIENTS.with_borrow_mut(|clients| {
                clients.entry(self.url.origin()).or_insert_with(|| self.client()).request(method, uri)
            })
        } else {
            self.client().request(method, uri).force_close()
        };
        if let Some(credentials) = self.forwarding_proxy().and_then(Proxy::authorization) {
            request = request.insert_header(("Proxy-Authorization", credentials));
        }
        Ok(request.insert_header(("Host", host)).insert_header(("User-Agent", USER_AGENT)))
    }

    fn client(&self) -> Client {
        let route = Rc::new(self.clone());
        let open = fn_service(move |wanted: ConnectInfo<Uri>| {
            let route = route.clone();
            async move {
                let transport =
                    route.open().await.map_err(|error| connect::ConnectError::Io(io::Error::other(error)))?;
                Ok(connect::Connection::new(wanted.request().clone(), Connection::new(transport)))
            }
        });
        let connector = Connector::new().connector(open).limit(MAX_CONNECTIONS).timeout(CONNECT_TIMEOUT);
        Client::builder().connector(connector).disable_timeout().disable_redirects().finish()
    }

    async fn open(&self) -> Result<Box<dyn Transport>, Error> {
        let Some(proxy) = &self.proxy else { return connect(&self.url).await };
        let mut transport = connect(&proxy.url).await.map_err(|error| proxy.failed(error))?;
        if self.forwarding_proxy().is_some() {
            return Ok(transport);
        }
        match ask_for_tunnel(&mut transport, &self.url, proxy).await {
            Ok(200..300) => encrypt(transport, &self.url).await,
            Ok(status) => Err(proxy.refused(status)),
            Err(error) => Err(proxy.failed(error)),
        }
    }
}

fn host_and_port(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

async fn connect(url: &Url) -> Result<Box<dyn Transport>, Error> {
    let addresses: Vec<_> = lookup_host(host_and_port(url)).await.map_err(|_| Error::NoSuchHost)?.collect();
    let socket = TcpStream::connect(&addresses[..]).await.map_err(|error| match error.kind() {
        io::ErrorKind::ConnectionRefused => Error::Refused,
        io::ErrorKind::TimedOut => Error::ConnectTimeout,
        kind => Error::Connect(kind),
    })?;
    socket.set_nodelay(true).map_err(|error| Error::Connect(error.kind()))?;
    if url.scheme() == "https" { encrypt(Box::new(socket), url).await } else { Ok(Box::new(socket)) }
}

async fn encrypt(transport: Box<dyn Transport>, url: &Url) -> Result<Box<dyn Transport>, Error> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
    let name = ServerName::try_from(host).map_err(|_| Error::BadAddress)?;
    let encrypted = TlsConnector::from(TLS.clone()).connect(name, transport).await;
    Ok(Box::new(encrypted.map_err(|error| Error::Tls(crate::input::one_line(&error.to_string(), 200)))?))
}

/// Gives the status of the proxy's answer.
async fn ask_for_tunnel(transport: &mut Box<dyn Transport>, url: &Url, proxy: &Proxy) -> Result<u16, Error> {
    let target = host_and_port(url);
    let credentials =
        proxy.authorization().map(|value| format!("Proxy-Authorization: {value}\r\n")).unwrap_or_default();
    let request =
        format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nUser-Agent: {USER_AGENT}\r\n{credentials}\r\n");
    transport.write_all(request.as_bytes()).await.and(transport.flush().await).map_err(|_| Error::CutOff)?;
    // Reading cannot overshoot into the tunnel, because a TLS server waits for the client to speak first.
    let mut answer = Vec::new();
    while answer.len() < MAX_HEAD_BYTES {
        transport.read_buf(&mut answer).await.ok().filter(|&count| count > 0).ok_or(Error::CutOff)?;
        if let Some(head) = parse_head(&answer)? {
            return Ok(head.status);
        }
    }
    Err(Error::NotHttp)
}
