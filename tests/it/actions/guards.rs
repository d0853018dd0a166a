//! The submit guard, and secrets that are typed.

use serde_json::json;

use super::{Open, click, type_in};
use crate::support::{Site, Text};

const SHOP: &str = r#"<form id=f method=post action=/save><input name=note aria-label=Note><button>Keep</button></form>
<button onclick="fetch('/save', {method: 'DELETE'})">Delete account</button>
<p><textarea aria-label=Chat onkeydown="event.key == 'Enter' && fetch('/save', {method: 'POST'})"></textarea><button>Send</button></p>
<button onclick="f.submit()">Proceed</button>
<form action=/ ><input name=q aria-label=Query></form>
<form method=post action=/login><input name=u aria-label=User><input name=p type=password aria-label=Password><button>Submit</button></form>"#;

#[tokio::test]
async fn a_final_submit_stops_until_it_is_allowed() {
    let page = Open::on(
        Site::pages(&[("/", SHOP), ("/login", SHOP), ("/save", "Thanks")]),
        "/",
        &["--submit-guard", "always"],
    )
    .await;
    let enter = |target| json!({"do": "type", "target": target, "text": "x", "submit": true});
    let eval = |js| json!({"do": "eval", "js": js});
    let scripts = [
        "f.submit()",
        "f.requestSubmit()",
        "document.querySelector('[onclick]').click()",
        "fetch('/save', {method: 'PUT'})",
    ];
    for step in [click("Keep"), click("Delete account"), click("Proceed"), enter("Note"), enter("Chat")]
        .into_iter()
        .chain(scripts.map(eval))
    {
        page.fails(json!([step])).await.has("submit guard stopped").has("allowSubmit");
    }
    page.client.fails("form", json!({"fields": {"Note": "n"}, "submit": true})).await.has("fields were filled");
    page.ok(json!([enter("Query"), type_in("User", "ada"), enter("Password")])).await;
    assert_eq!((page.saved().len(), page.site.requests("/?q=x").len(), page.site.requests("/login").len()), (0, 1, 1));
    page.client.ok("form", json!({"fields": {"Note": "n"}, "submit": true, "allowSubmit": true})).await;
    assert_eq!(page.saved(), ["note=n"]);
}

#[tokio::test]
async fn secrets_and_passwords_are_typed_and_never_shown() {
    let html = r#"<form action=/save onsubmit="console.error(p.value, t.value)"><input id=t name=t aria-label=Token><input name=o aria-label=Other>
        <input id=p name=p type=password aria-label=Password></form>"#;
    let secrets = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&secrets, "TOKEN=tok-3f9a-77b1\n").unwrap();
    let flags = ["--secrets", secrets.path().to_str().unwrap(), "--log", "debug"];
    let page = Open::on(Site::pages(&[("/", html), ("/save", "Thanks")]), "/", &flags).await;
    let steps = json!([
        type_in("Token", "{{secret:TOKEN}}"), type_in("Other", "{{plain}}"), type_in("Password", "plum & pear 42"),
        {"do": "read", "target": "Password"}, {"do": "eval", "js": "[p.value, btoa(t.value), document.forms[0].requestSubmit()]"},
    ]);
    let reply = page.client.ok("act", json!({"steps": steps, "params": {"plain": "{{secret:TOKEN}}"}})).await;
    assert_eq!(
        page.site.requests("/save")[0].path,
        "/save?t=tok-3f9a-77b1&o=%7B%7Bsecret%3ATOKEN%7D%7D&p=plum+%26+pear+42"
    );
    (reply + &page.client.log()).has("{{secret:TOKEN}}").lacks("3f9a").lacks("plum").lacks("dG9rLTNm");
}

#[tokio::test]
async fn off_loopback_submits_and_secrets_are_guarded_by_default() {
    let secrets = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&secrets, "TOKEN=tok-3f9a-77b1\n").unwrap();
    // The server is on loopback all the same; only its name says otherwise.
    let browser =
        ["--browser-args=--host-resolver-rules=MAP shop.example 127.0.0.1", "--browser-args=--no-proxy-server"];
    let flags = [&browser[..], &["--secrets", secrets.path().to_str().unwrap()]].concat();
    let page = Open::on(Site::pages(&[("/", SHOP), ("/save", "Thanks")]), "/", &flags).await;
    let goto = json!({"do": "goto", "url": format!("http://shop.example:{}/", page.site.port)});
    page.fails(json!([goto, type_in("Note", "{{secret:TOKEN}}")])).await.has("is not typed on http://shop.example");
    page.fails(json!([click("Keep")])).await.has("submit guard stopped");
    page.client.ok("act", json!({"steps": [click("Keep")], "allowSubmit": true})).await;
    assert_eq!(page.saved(), ["note="]);
}
