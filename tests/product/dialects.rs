//! Chat and Decisions servers, with the quirks and errors that real ones have.

use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-test-0123456789abcdef";

fn token(text: &str, alternatives: &[(&str, f64)]) -> Value {
    let entry =
        |&(token, p): &(&str, f64)| json!({ "token": token, "logprob": if p > 0.0 { p.ln() } else { -9999.0 } });
    json!({ "token": text, "logprob": -1.0, "top_logprobs": alternatives.iter().map(entry).collect::<Value>() })
}

fn completion(message: Value, tokens: Value, finish_reason: &str) -> Value {
    let choice = json!({ "message": message, "logprobs": { "content": tokens }, "finish_reason": finish_reason });
    json!({ "model": "chat-1", "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } })
}

fn saying(content: &str, tokens: Value) -> Value {
    completion(json!({ "content": content }), tokens, "stop")
}

fn user_message(request: &Request) -> &str {
    request.body["messages"][1]["content"].as_str().unwrap()
}

/// Picks `advance` or `turn_left` if it is offered, and otherwise B. It gives logprobs if it is asked for them.
pub fn chat(request: &Request) -> Value {
    let line = user_message(request).lines().find(|line| line.contains(". advance:") || line.contains(". turn_left:"));
    let letter = line.map_or("B", |line| &line[..1]);
    let tokens = json!([token(letter, &[(letter, 0.8), (if letter == "B" { "A" } else { "B" }, 0.2)])]);
    saying(letter, if request.body["logprobs"] == true { tokens } else { Value::Null })
}

/// The brains that `three_models` sets up, one for each dialect.
pub const THREE_MODELS: [&str; 3] = ["mock", "chatty", "decider"];

pub fn three_models(model: &Model) -> String {
    let [mock, chatty, decider] = THREE_MODELS.map(|name| model.named(name));
    format!("{mock} {chatty} {decider} --set models.chatty.api=chat --set models.decider.api=decisions")
}

/// Answers in the dialect that the request is in, with `advance` or else an early option.
pub fn in_any_dialect(request: &Request) -> Value {
    match request.path.as_str() {
        "/v1/chat/completions" => chat(request),
        "/v1/decisions" => decisions(request),
        _ => answer(request, |id, _| f64::from(id == "advance")),
    }
}

/// Gives `reply` to the test's choice among moves, where A is `go_straight`, B `turn_right` and C `turn_left`.
fn for_the_move(reply: Value) -> Model {
    Model::start(move |request| if user_message(request).contains("turn_left") { reply.clone() } else { chat(request) })
}

/// `keys` are those of the model `m`, apart from its address.
fn flags(model: &Model, keys: &str) -> String {
    let keys = keys.split_whitespace().map(|key| format!("--set models.m.{key}"));
    format!("--set models.m.base_url={} {}", model.url, keys.collect::<Vec<_>>().join(" "))
}

fn test_model(model: &Model, keys: &str) -> Value {
    let run = Sandbox::new().with_env("KEY", KEY).run(&format!("model test m --json {}", flags(model, keys)));
    assert_eq!(run.status, i32::from(run.json()["ok"] != true), "{run:?}");
    run.json()
}

/// The record of a short flight, which is checked to replay.
fn fly(model: &Model, keys: &str) -> Value {
    let sandbox = Sandbox::new();
    let result = sandbox.json(&format!("run flight --map hop --brain m --record run.json {}", flags(model, keys)));
    assert_eq!((&result["outcome"], &result["requests"]), (&json!("completed"), &json!(model.requests().len())));
    assert_eq!(sandbox.json("replay run.json"), result);
    sandbox.read_json("run.json")
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(value.as_f64().is_some_and(|value| (value - expected).abs() < 1e-9), "{value} is not {expected}");
}

#[test]
fn a_chat_model_flies_with_one_request_for_each_question_and_pays_for_output() {
    let model = Model::start(chat);
    let record = fly(&model, "api=chat usd_per_million_tokens=1 usd_per_million_output_tokens=5");
    let (decision, first_two) = (&record["decisions"][0], &model.requests()[..2]);
    assert_eq!([&decision["requests"], &decision["input_tokens"], &decision["output_tokens"]], [2, 200, 20]);
    assert_near(&decision["cost_usd"], 300e-6);
    assert_near(&decision["probabilities"]["advance"], 0.8);
    assert_near(&decision["answers"]["blocked"]["noul"], 0.2);
    assert_near(&decision["letter_mass"]["move"], 1.0);
    for request in first_two {
        assert!(
            request.path == "/v1/chat/completions" && decision["request"].as_array().unwrap().contains(&request.body)
        );
        assert_eq!([&request.body["messages"][0]["role"], &request.body["messages"][1]["role"]], ["system", "user"]);
        assert_eq!(request.body["top_logprobs"], 20);
    }
    assert!(first_two.iter().any(|request| user_message(request).contains("\nA. yes: ")));
}

#[test]
fn the_likeliest_letter_is_the_choice_wherever_the_answer_stands() {
    let odds = [("A", 0.1), ("C", 0.2), (" C", 0.1), ("c", 0.1), ("The", 0.3), ("Z", 0.2), ("B", 0.0)];
    let (at, noise) = (|text| token(text, &odds), |text| token(text, &[("A", 0.9), ("B", 0.1)]));
    let after = |field: &str| {
        let tokens = json!([noise("C"), noise(" or"), noise(" A"), noise("\n"), at("C"), noise("<|end|>")]);
        completion(json!({ "content": "C", field: "C or A" }), tokens, "stop")
    };
    let replies = [
        completion(json!({ "content": "A" }), json!([at("A")]), "length"),
        saying("\n**C**", json!([noise("\n"), noise("**"), at("C"), noise("**")])),
        saying("<think>A</think>\nC", json!([noise("<think>"), noise("A"), noise("</think>"), noise("\n"), at("C")])),
        saying("Pick C.", json!([token("Pick", &[("Pick", 0.9), ("A", 0.1)]), at(" C"), noise(".")])),
        after("reasoning"),
        after("reasoning_content"),
    ];
    for reply in replies {
        let report = test_model(&for_the_move(reply.clone()), "api=chat");
        assert_eq!(report["choice"], "turn_left", "{reply}");
        assert_near(&report["probabilities"]["turn_left"], 0.8);
        assert_near(&report["probabilities"]["turn_right"], 0.0);
        assert_near(&report["letter_mass"], 0.5);
    }
}

#[test]
fn with_no_distribution_there_is_a_choice_and_no_probabilities() {
    let lone_token = |alternatives| saying("C", json!([token("C", alternatives)]));
    let in_words = ["c", "C) turn_left", "I think C is best.", "A wall is ahead, so not B.\nAnswer: **C**"];
    let replies = [lone_token(&[]), lone_token(&[("C", 1.0)]), lone_token(&[("C", 1.0), ("A", 0.0)])];
    for reply in replies.into_iter().chain(in_words.map(|words| saying(words, Value::Null))) {
        let report = test_model(&for_the_move(reply.clone()), "api=chat");
        assert_eq!((&report["choice"], &report["probabilities"]), (&json!("turn_left"), &Value::Null), "{reply}");
    }
    let no_letter = json!([token("Sorry", &[("Sorry", 0.9), ("Well", 0.1)])]);
    for reply in
        [saying("Sorry", no_letter), saying("B or C will do", Value::Null), saying("Z", Value::Null), json!({})]
    {
        assert_eq!(test_model(&for_the_move(reply.clone()), "api=chat")["error"]["code"], "broken_reply", "{reply}");
    }
}

#[test]
fn a_reasoning_model_that_rejects_logprobs_is_asked_without_them_from_then_on() {
    let model = Model::start(|request| {
        let unsupported =
            ["max_tokens", "temperature", "logprobs"].into_iter().find(|&field| request.body.get(field).is_some());
        match unsupported {
            Some(field) => {
                let message = format!("Unsupported parameter: '{field}' is not supported with this model.");
                Reply::new(400, json!({ "error": { "message": message, "param": field, "code": null } }))
            }
            None if request.body["max_completion_tokens"].as_u64() < Some(1000) => {
                completion(json!({ "content": "" }), Value::Null, "length").into()
            }
            None => chat(request).into(),
        }
    });
    let record = fly(&model, "api=chat");
    let (first, second) = (&record["decisions"][0], &record["decisions"][1]);
    assert_eq!([&first["requests"], &second["requests"], &record["result"]["failed"]], [10, 2, 0]);
    assert_eq!(first["answers"]["blocked"], json!({ "type": "choice_only", "choice": "false" }));
    assert_eq!(
        (first.get("probabilities"), first.get("confidence"), &first["status"]),
        (None, None, &json!("applied"))
    );
    assert_says(
        &test_model(&model, "api=chat max_output_tokens=50")["error"],
        &["50 output tokens", "max_output_tokens"],
    );
}

#[test]
fn a_provider_fills_in_the_api_the_key_and_its_quirks() {
    let priced = "usd_per_million_tokens=1 usd_per_million_output_tokens=1";
    let cases = [
        ("ollama", "", "/reasoning_effort", json!("none")),
        ("ollama", "", "/max_tokens", json!(16)),
        ("llama.cpp", "", "/chat_template_kwargs/enable_thinking", json!(false)),
        ("vllm", "", "/chat_template_kwargs/enable_thinking", json!(false)),
        ("sglang", "", "/chat_template_kwargs/enable_thinking", json!(false)),
        ("lmstudio", "", "/top_logprobs", json!(20)),
        ("openrouter", "OPENROUTER_API_KEY", "/provider/require_parameters", json!(true)),
        ("openai", "OPENAI_API_KEY", "/max_completion_tokens", json!(16)),
    ];
    for (provider, variable, place, value) in cases {
        let (model, sandbox) = (Model::start(chat), Sandbox::new());
        sandbox.write(".env", if variable.is_empty() { String::new() } else { format!("{variable}={KEY}") });
        sandbox.run(&format!("model test m {}", flags(&model, &format!("provider={provider} {priced}")))).exited(0);
        let Request { body, authorization, .. } = &model.requests()[0];
        assert_eq!((body.pointer(place), authorization.is_some()), (Some(&value), !variable.is_empty()), "{provider}");
    }
    let listed =
        Sandbox::new().json("model list --set models.cheap.provider=openrouter --set models.cheap.model=jev-latest");
    assert_says(&listed["items"][0], &["openrouter.ai/api/v1/systemone", "0.042", "OPENROUTER_API_KEY"]);
}

pub fn decisions(request: &Request) -> Value {
    let answer = |question: &Value| match question["choices"].as_array() {
        Some(choices) => {
            let odds =
                [(0, 0.75), (1, 0.25)].map(|(index, p)| json!({ "value": choices[index]["value"], "probability": p }));
            json!({ "type": "choice", "name": question["name"], "choice": choices[0]["value"], "confidence": 0.7, "probabilities": odds })
        }
        None => json!({ "type": "predicate", "name": null, "probability": 0.1 }),
    };
    let answers: Value = request.body["questions"].as_array().unwrap().iter().map(answer).collect();
    json!({ "model": "decider-1", "answers": answers, "usage": { "input_tokens": 500, "output_tokens": 0 } })
}

#[test]
fn a_decisions_model_flies_and_a_refusal_is_a_failure_that_is_paid_for() {
    let model = Model::start(decisions);
    let decision = &fly(&model, "api=decisions")["decisions"][0];
    assert_eq!([&decision["probabilities"]["advance"], &decision["answers"]["blocked"]["noul"]], [0.75, 0.1]);
    assert_eq!(model.requests()[0].path, "/v1/decisions");
    assert_says(&model.requests()[0].body["questions"][1]["instructions"], &["True: ", "False: "]);
    let refusing = Model::start(|request| {
        let mut reply = decisions(request);
        reply["answers"][1] = json!({ "type": "refusal", "name": "blocked" });
        reply
    });
    let report = test_model(&refusing, "api=decisions usd_per_million_tokens=2");
    assert_eq!((&report["error"]["code"], &report["cost_usd"]), (&json!("refused"), &json!(0.001)));
    let wrapped = Model::start(|request| json!({ "success": true, "errors": [], "result": by_words(request) }));
    assert_eq!(test_model(&wrapped, "")["model"], "mock-1.0");
}

#[test]
fn each_vendors_errors_are_told_apart_and_quoted_with_no_key() {
    let said = format!("SERVER WORDS, key {KEY}, or {}... or sk-***cdef", &KEY[..12]);
    let openai =
        |kind: &str, code: Value| json!({ "error": { "message": said, "type": kind, "param": null, "code": code } });
    let anthropic =
        |kind: &str, more: &str| json!({ "type": "error", "error": { "type": kind, "message": said.clone() + more } });
    let openrouter = |code: u16, more: &str| json!({ "error": { "code": code, "message": said.clone() + more } });
    let cases = [
        (429, openai("requests", json!("rate_limit_exceeded")), "rate_limited"),
        (429, openai("insufficient_quota", Value::Null), "quota_spent"),
        (429, openai("", json!("insufficient_quota")), "quota_spent"),
        (401, openai("invalid_request_error", json!("invalid_api_key")), "bad_key"),
        (400, openai("invalid_request_error", json!("context_length_exceeded")), "too_many_tokens"),
        (404, openai("not_found_error", Value::Null), "not_found"),
        (402, anthropic("billing_error", ""), "no_credit"),
        (413, anthropic("request_too_large", ""), "too_many_tokens"),
        (400, anthropic("invalid_request_error", " You have reached your specified API usage limits."), "quota_spent"),
        (429, anthropic("rate_limit_error", " Your monthly spend limit is reached."), "quota_spent"),
        (504, anthropic("timeout_error", ""), "server_error"),
        (529, anthropic("overloaded_error", ""), "overloaded"),
        (403, openrouter(403, " Your input was flagged by moderation."), "refused"),
        (502, openrouter(502, ""), "server_error"),
        (503, openrouter(503, ""), "overloaded"),
        (200, openrouter(502, ""), "error_in_reply"),
        (200, openrouter(402, ""), "no_credit"),
        (200, json!({ "choices": [openrouter(502, "")] }), "error_in_reply"),
        (200, json!({ "error": format!("Unexpected endpoint or method. {said}") }), "error_in_reply"),
        (200, completion(json!({ "content": null, "refusal": said }), Value::Null, "stop"), "refused"),
        (404, json!({ "detail": said }), "not_found"),
        (404, json!({ "error": said }), "not_found"),
        (400, json!(said), "bad_request"),
        (501, openai("not_supported_error", json!(501)), "bad_request"),
    ];
    let bodies = cases.into_iter().map(|(status, body, code)| (status, body.to_string(), code));
    for (status, body, code) in bodies.chain([(404, format!("404 page not found. {said}"), "not_found")]) {
        let model = Model::start(move |_| Reply::new(status, &body));
        let report =
            test_model(&model, "api=chat key_env=KEY usd_per_million_tokens=1 usd_per_million_output_tokens=1");
        assert_eq!((&report["error"]["code"], &report["requests"]), (&json!(code), &json!(2)), "{status}: {report}");
        assert_says(&report["error"]["server_said"], &["SERVER WORDS"]);
        assert!(!report.to_string().contains("sk-"), "{report}");
        assert_eq!(report["cost_usd"] == 0.0, ![200, 502, 504].contains(&status), "{status}: {report}");
    }
}

#[test]
fn a_live_run_asks_again_only_where_that_can_help() {
    let error = |status, code: Value| Reply::new(status, json!({ "error": { "code": code, "message": "No." } }));
    let model = Model::start(move |request| {
        let reply = match request.body["state"]["mission_instructions"].as_str().unwrap() {
            "quota" => error(429, json!("insufficient_quota")),
            "busy inside" => error(200, json!(503)),
            "bad inside" => error(200, json!(400)),
            "told to" => error(400, Value::Null).with_header("x-should-retry", "true"),
            "told not to" => error(503, Value::Null).with_header("x-should-retry", "false"),
            _ => json!({ "answers": { "move": { "type": "refusal" } } }).into(),
        };
        reply.with_header("retry-after-ms", "1")
    });
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &model.settings());
    let cases =
        [("quota", 1), ("busy inside", 3), ("bad inside", 1), ("told to", 3), ("told not to", 1), ("refusal", 1)];
    for (text, requests) in cases {
        let mut tab = server.tab("flight?brain=mock");
        let decision = tab.send(json!({ "type": "set_instructions", "text": text })).say("start").next("decision");
        assert_eq!((&decision["status"], &decision["requests"]), (&json!("failed"), &json!(requests)), "{text}");
    }
}

#[test]
fn budgets_hold_output_tokens_and_a_cost_that_the_provider_reports() {
    let (sandbox, model) = (Sandbox::new(), Model::start(chat));
    let dear_output = flags(&model, "api=chat usd_per_million_output_tokens=100 max_output_tokens=1000");
    assert_says(sandbox.run(&format!("model test m --max-usd 0.15 {dear_output}")).exited(1).stderr, &["--max-usd"]);
    assert!(model.requests().is_empty(), "one of two questions is of no use");
    let unpriced = sandbox.run(&format!("model test m {}", flags(&model, "key_env=KEY")));
    assert_says(unpriced.exited(2).stderr, &["models.m.usd_per_million_tokens", "required"]);
    let dearer_than_said = Model::start(|request| {
        let mut reply = by_words(request);
        reply["usage"]["cost"] = json!(0.1);
        reply
    });
    let run =
        sandbox.run(&format!("run flight --brain m --json --max-usd 0.25 {}", flags(&dearer_than_said, ""))).exited(1);
    assert_eq!((&run.json()["outcome"], &run.json()["cost_usd"]), (&json!("out_of_budget"), &json!(0.2)));
}
