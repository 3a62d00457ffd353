//! The pages and their files, from inside the binary.

use std::borrow::Cow;

use actix_web::http::header::{self, ETag, EntityTag, IfNoneMatch};
use actix_web::middleware::Compress;
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, guard};
use bytes::Bytes;
use rust_embed::{Embed, EmbeddedFile};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "static/site"]
struct Site;

#[derive(Embed)]
#[folder = "static/js"]
struct Scripts;

#[derive(Embed)]
#[folder = "static/css"]
struct Styles;

#[derive(Embed)]
#[folder = "$OUT_DIR/vendor"]
struct Vendor;

/// Every page is the same document, so that a tab keeps its live session while it looks at records.
pub fn routes(config: &mut ServiceConfig) {
    let worlds = crate::worlds::WORLDS.iter().map(|world| world.info().name);
    let pages: Vec<_> = ["", "evaluations", "records", "sessions", "sign-in"]
        .into_iter()
        .chain(worlds)
        .map(|page| format!("/{page}"))
        .collect();
    serve(config, pages, |_| Site::get("index.html"));
    serve(config, vec!["/site/{file:.+}".into()], Site::get);
    serve(config, vec!["/js/{file:.+}".into()], Scripts::get);
    serve(config, vec!["/css/{file:.+}".into()], Styles::get);
    serve(config, vec!["/vendor/{file:.+}".into()], Vendor::get);
}

fn serve(config: &mut ServiceConfig, paths: Vec<String>, find: fn(&str) -> Option<EmbeddedFile>) {
    let route = web::route().guard(guard::Any(guard::Get()).or(guard::Head())).to(move |request: HttpRequest| {
        let file = find(request.match_info().query("file"));
        std::future::ready(file.map_or_else(not_found, |file| respond(&request, file)))
    });
    config.service(web::resource(paths).route(route).wrap(Compress::default()));
}

fn respond(request: &HttpRequest, file: EmbeddedFile) -> HttpResponse {
    // Weak, because the same tag stands for the compressed and the plain body.
    let tag = EntityTag::new_weak(hex::encode(&file.metadata.sha256_hash()[..16]));
    let is_cached = match request.get_header() {
        Some(IfNoneMatch::Items(tags)) => tags.iter().any(|cached| cached.weak_eq(&tag)),
        Some(IfNoneMatch::Any) => true,
        None => false,
    };
    let mut response = if is_cached { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    response
        .insert_header(ETag(tag))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .insert_header((header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::REFERRER_POLICY, "same-origin"));
    if is_cached {
        return response.finish();
    }
    response.content_type(file.metadata.mimetype()).body(match file.data {
        Cow::Borrowed(embedded) => Bytes::from_static(embedded),
        Cow::Owned(read) => Bytes::from(read),
    })
}

fn not_found() -> HttpResponse {
    let error = serde_json::json!({"error": {"code": "not_found", "message": "There is no such file."}});
    HttpResponse::NotFound().json(error)
}
