//! Which proxy the environment names for an address.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::error::Error;

#[derive(Clone)]
pub struct Proxy {
    pub url: Url,
    /// The variable that named it. Errors give this and not the address, which may hold a password.
    pub variable: String,
}

impl Proxy {
    /// `None` if `target` is to be reached directly. `environment` gives the value of a variable.
    pub fn for_url(target: &Url, environment: impl Fn(&str) -> Option<String>) -> Result<Option<Self>, Error> {
        // As in curl, the lower-case name wins and an empty value counts as unset.
        let read = |name: &str| {
            [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
                let value = environment(&name)?.trim().to_owned();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let exceptions = read("no_proxy").map(|(_, list)| list.to_lowercase()).unwrap_or_default();
        if is_loopback(target) || exceptions.split([',', ' ']).any(|exception| covers(exception.trim(), target)) {
            return Ok(None);
        }
        let Some((variable, value)) = read(&format!("{}_proxy", target.scheme())).or_else(|| read("all_proxy")) else {
            return Ok(None);
        };
        match Url::parse(&if value.contains("://") { value } else { format!("http://{value}") }) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(Self { url, variable })),
            _ => Err(Error::Proxy(format!(
                "{variable} does not name an HTTP proxy; set it like http://proxy:3128, or list the host in NO_PROXY"
            ))),
        }
    }

    /// The value for `Proxy-Authorization`, if the proxy's address has a user's name in it.
    pub fn authorization(&self) -> Option<String> {
        let user = Some(self.url.username()).filter(|user| !user.is_empty())?;
        let pair: Vec<u8> =
            percent_decode_str(&format!("{user}:{}", self.url.password().unwrap_or_default())).collect();
        Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Proxy(format!("the proxy in {} failed: {cause}", self.variable))
    }

    pub fn refused(&self, status: u16) -> Error {
        self.failed(match status {
            407 => "it wants a name and password, as in http://name:password@proxy:3128".into(),
            _ => format!("it answered {status}"),
        })
    }
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

fn is_loopback(url: &Url) -> bool {
    ip_address(url).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified()) || covers("localhost", url)
}

/// Whether an entry of `NO_PROXY` takes in `url`. It is `*`, a network, or an address or domain with an optional port.
fn covers(exception: &str, url: &Url) -> bool {
    let bare = exception.trim_matches(['[', ']']);
    if let Ok(network) = bare.parse::<IpNet>().or_else(|_| bare.parse::<IpAddr>().map(IpNet::from)) {
        return ip_address(url).is_some_and(|ip| network.contains(&ip));
    }
    if let Some((host, port)) = exception.rsplit_once(':') {
        return port.parse().ok() == url.port_or_known_default() && covers(host, url);
    }
    let domain = exception.trim_start_matches('*').trim_matches('.');
    let subdomain = url.domain().and_then(|host| host.trim_end_matches('.').strip_suffix(domain));
    exception == "*" || !domain.is_empty() && subdomain.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
