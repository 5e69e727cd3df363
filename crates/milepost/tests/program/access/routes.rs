//! Walks every route of the OpenAPI description with each role.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Key, furnished};
use crate::http::Reply;
use crate::running::TOKEN;

/// Each line is a rule, a method, a path and any body. Signing out comes last.
const ROUTES: &str = include_str!("routes.txt");

/// Each role's grant, and the rules that let it in besides `open` and `known`.
const ROLES: [(&str, &str); 7] = [
    ("--view Partner --attribute partner=ACME", "reader"),
    ("--write Order", "writer"),
    ("--write ServiceInstance", "writer tracker"),
    ("--role operator", "reader keeper staff operator"),
    ("--role operator --bodies", "reader keeper staff operator bodies"),
    ("--role designer", "reader keeper staff designer"),
    ("--role admin", "reader keeper writer tracker staff bodies designer operator admin"),
];

/// 401 or 403 if the route's rule refused the request. Handlers refuse in other words.
fn refusal(reply: &Reply) -> Option<u16> {
    let grpc =
        reply.headers.get("grpc-status").and_then(|code| [("16", 401), ("7", 403)].into_iter().find(|it| code == it.0));
    grpc.map(|it| it.1)
        .or((reply.status == 401 || (reply.status == 403 && reply.text.contains("this is for ")))
            .then_some(reply.status))
}

#[test]
fn every_route_has_a_rule_and_keeps_it_for_each_role() {
    let (server, admin) = (furnished(), Key::Token(TOKEN.into()));
    let routes = Vec::from_iter(ROUTES.lines().map(|line| {
        let mut parts = line.splitn(4, ' ');
        [(); 4].map(|()| parts.next().unwrap_or_default())
    }));
    let whole = |path: &str| {
        format!("{}{}", if path.starts_with('/') { "" } else { "/api/v1/" }, path.split('?').next().unwrap())
    };
    let stated: BTreeMap<_, _> = routes
        .iter()
        .map(|[rule, method, path, _]| (format!("{method} {}", whole(path)), Value::from(*rule)))
        .collect();
    let description = admin.json(&server, "openapi.json", Value::Null);
    let described = description["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(move |(method, it)| (format!("{} {path}", method.to_uppercase()), it["x-access"].clone()))
    });
    assert_eq!(described.collect::<BTreeMap<_, _>>(), stated);

    let notices = admin.json(&server, "notices?alert=1", Value::Null);
    let mut roles = vec![("no token", Key::Nothing, None), ("a wrong token", Key::Token("wrong".into()), None)];
    roles.push(("a user", Key::person(&server, "ann"), Some("reader keeper")));
    roles.extend(ROLES.map(|(grant, rules)| (grant, Key::token(&server, grant), Some(rules))));
    for (role, key, rules) in roles {
        let (lets_in, mut seen) = (
            |rule| rules.is_some_and(|rules| rule == "known" || rules.split(' ').any(|own| own == rule)),
            String::new(),
        );
        for [rule, method, path, body] in &routes {
            let number =
                if path.starts_with("notices") { notices["notices"][0]["number"].to_string() } else { "1".into() };
            let id = if path.starts_with("messages") { "SECRET-m" } else { "A-1" };
            let parts = [
                ("{activity}", "Order"),
                ("{view}", "Partner"),
                ("{name}", "P"),
                ("{file}", "none.csv"),
                ("{number}", &*number),
                ("{id}", id),
            ];
            let reply = key.ask(
                &server,
                method,
                &parts.iter().fold(path.to_string(), |path, (name, it)| path.replace(name, it)),
                body,
            );
            let needs_bodies = ["profile-trials", "profiles/{name}/backfill"].contains(path);
            let is_allowed = *rule == "open" || (lets_in(*rule) && (!needs_bodies || lets_in("bodies")));
            let expected = (!is_allowed).then_some(if rules.is_some() { 403 } else { 401 });
            assert_eq!(refusal(&reply), expected, "{role}: {method} {path}: {}", reply.text);
            assert!(
                reply.status < 500 && !reply.text.contains("no route takes"),
                "{role}: {method} {path}: {}",
                reply.text
            );
            seen += &format!("\n{method} {path}: {}", reply.text);
        }
        let lines_with = |marker: &str| Vec::from_iter(seen.lines().filter(|line| line.contains(marker)));
        assert_eq!(!lines_with("SECRET").is_empty(), lets_in("staff"), "{role}: {:?}", lines_with("SECRET"));
        assert_eq!(!lines_with("SECRET-body").is_empty(), lets_in("bodies"), "{role}: {:?}", lines_with("SECRET-body"));
        assert_eq!(!lines_with("Oslo").is_empty(), lets_in("reader"), "{role}");
    }
}
