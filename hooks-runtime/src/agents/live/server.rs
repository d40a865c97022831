//! The stand-in for a model's API.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use super::{Answer, ModelApi, ParsedRequest, Reply, Request};
use crate::base::limits;
use crate::base::problem::{Problem, Result};

#[derive(Default)]
pub struct Log {
    pub requests: Vec<Request>,
    pub refused_hosts: Vec<String>,
}

/// Serves `model` on loopback while `drive` runs. `drive` is given the server's URL, and a function
/// to call with the number of each turn as it begins.
pub fn serve<T>(
    api: &dyn ModelApi,
    mut model: impl FnMut(&Request) -> Reply + Send,
    drive: impl FnOnce(&str, &dyn Fn(usize)) -> T,
) -> Result<(T, Log)> {
    let server = Server::http("127.0.0.1:0").map_err(|error| {
        Problem::new(format!("cannot listen on loopback: {error}"), "Allow local connections.")
    })?;
    let url = format!("http://{}", server.server_addr());
    let turn = AtomicUsize::new(0);
    let mut log = Log::default();
    let driven = std::thread::scope(|scope| {
        scope.spawn(|| {
            for mut incoming in server.incoming_requests() {
                let turn = turn.load(Ordering::SeqCst);
                let answer = answer(api, &mut incoming, turn, &mut model, &mut log);
                // Sending fails if the real client has hung up, and then it no longer needs the
                // answer.
                let _ = incoming.respond(response(answer));
            }
        });
        let _stop = Stopper(&server);
        drive(&url, &|next| turn.store(next, Ordering::SeqCst))
    });
    Ok((driven, log))
}

/// Ends the serving thread when dropped. Otherwise the thread scope would wait for it forever, also
/// after a panic.
struct Stopper<'a>(&'a Server);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn answer(
    api: &dyn ModelApi,
    incoming: &mut tiny_http::Request,
    turn: usize,
    model: &mut impl FnMut(&Request) -> Reply,
    log: &mut Log,
) -> Option<Answer> {
    let target = incoming.url().to_owned();
    // A target that names a network host is a request to us as a proxy, which is refused.
    if !target.starts_with('/') {
        log.refused_hosts.push(target);
        return None;
    }

    // A request that cannot be read as JSON is refused, like one for an unknown path.
    let mut bytes = Vec::new();
    incoming.as_reader().take(limits::PAYLOAD_BYTES).read_to_end(&mut bytes).ok()?;
    let body: Value = serde_json::from_slice(&bytes).ok()?;
    match api.parse_request(target.split('?').next()?, &body) {
        ParsedRequest::Conversation { text, since_last_reply } => {
            let request = Request { turn, text, since_last_reply, body };
            let reply = model(&request);
            let answer = api.answer(&request.body, &reply);
            log.requests.push(request);
            Some(answer)
        }
        ParsedRequest::Housekeeping(answer) => Some(answer),
        ParsedRequest::Unknown => None,
    }
}

fn response(answer: Option<Answer>) -> Response<std::io::Cursor<Vec<u8>>> {
    let Some(answer) = answer else { return Response::from_data([]).with_status_code(404) };
    let mut response = Response::from_data(answer.body);
    if let Ok(header) = Header::from_bytes("Content-Type", answer.content_type) {
        response.add_header(header);
    }
    response
}
