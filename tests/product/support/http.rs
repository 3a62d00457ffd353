use std::net::TcpListener;
use std::sync::Arc;

use actix_web::http::header::HeaderMap;
use actix_web::http::{Method, StatusCode};
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, rt::System, web};
use tokio::sync::oneshot;

/// An HTTP server on loopback until it is dropped. Each request has a thread of its own, so a script may block.
pub struct Scripted {
    pub url: String,
    _alive: oneshot::Sender<()>,
}

pub struct Incoming {
    pub method: Method,
    /// With its query.
    pub path: String,
    headers: HeaderMap,
    pub text: String,
}

impl Incoming {
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).map(|value| value.to_str().unwrap().into())
    }
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// A request that gets `None` is never answered.
type Script = dyn Fn(Incoming) -> Option<Reply> + Send + Sync;

impl Scripted {
    pub fn start(script: impl Fn(Incoming) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (alive, dropped)) = (format!("http://{}", listener.local_addr().unwrap()), oneshot::channel());
        let script = web::Data::from(Arc::new(script) as Arc<Script>);
        let app = move || App::new().app_data(script.clone()).default_service(web::to(respond));
        std::thread::spawn(move || {
            System::new().block_on(async {
                let server = HttpServer::new(app).workers(1).disable_signals().listen(listener).unwrap().run();
                let handle = server.handle();
                actix_web::rt::spawn(server);
                let _ = dropped.await;
                handle.stop(false).await;
            })
        });
        Self { url, _alive: alive }
    }
}

async fn respond(request: HttpRequest, text: String, script: web::Data<Script>) -> HttpResponse {
    let (method, path, headers) = (request.method().clone(), request.uri().to_string(), request.headers().clone());
    let (replied, reply) = oneshot::channel();
    std::thread::spawn(move || replied.send(script(Incoming { method, path, headers, text })));
    let Ok(Some(reply)) = reply.await else { return std::future::pending().await };
    let mut response = HttpResponse::build(StatusCode::from_u16(reply.status).unwrap());
    for header in reply.headers {
        response.append_header(header);
    }
    response.body(reply.body)
}
